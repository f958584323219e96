"""A whole evaluation, on a log so small that its figures can be worked by hand."""

import numpy as np
import pandas as pd
import pytest

import suchlike


def test_the_popular_baseline_is_scored_on_the_training_part_alone():
    """Training has A 4 times, B 3, C 2 and D once. Nobody there has had E or F."""
    histories = {"ann": "ABC", "bob": "ABE", "cat": "ACD", "dan": "AB", "eve": "CD"}
    events = [(user, item) for user, items in histories.items() for item in items]
    log = pd.DataFrame(events, columns=["user_id", "item_id"])
    catalog = pd.DataFrame({"id": list("ABCDEF")})
    index = suchlike.build(catalog, log, vectors=np.eye(6, dtype=np.float32), encoder="sbert")

    evaluation = index.evaluate()

    [split] = evaluation.splits
    assert evaluation.notes[0] == "There is no cut in time: the log has no times."
    assert (split.name, split.users, split.rare_users, split.new_users) == ("last_item", 3, 2, 1)
    [popular] = [method for method in split.methods if method.name == "popular"]
    first = popular.at[0]
    # Ann and Bob are shown C, and Cat is shown B. Only Ann goes on to have what she is shown.
    assert first.hit_rate.value == pytest.approx(1 / 3, abs=1e-4)
    assert first.coverage == pytest.approx(2 / 6, abs=1e-4)
    bits = [np.log2(6 / 3), np.log2(6 / 3), np.log2(6 / 4)]
    assert first.novelty.value == pytest.approx(np.mean(bits), abs=1e-4)
