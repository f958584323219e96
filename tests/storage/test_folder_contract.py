"""What every index folder must do. tests/scale_out runs the same class on S3."""

from contextlib import closing

import numpy as np
import pytest

from serving import eventually
from storage.samples import build, manifest
from suchlike_engine.arrays import from_json_array
from suchlike_engine.storage.generations.derived import write_derived
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_indexer.maintenance import backup, rollback
from suchlike_indexer.publish import building, publish
from suchlike_schemas.errors import BuildRefused, InvalidInput, NotAnIndex


class TestContract:
    def test_parts_come_back_as_plain_arrays(self, place):
        arrays = {
            "wide": np.arange(200_000, dtype=np.float32).reshape(400, -1).T,
            "empty": np.zeros((0, 3), np.int64),
            "tags/é.flags": np.array([True, False]),
            "one": np.array(3),
            "vectors.faiss": np.arange(300_000).astype(np.uint8),
            "nothing.json": np.zeros(0, np.uint8),
        }
        with building(place) as folder:
            published = publish(folder, manifest(5), arrays, None, lambda generation: None)
        generation = open_folder(place).load()
        assert (generation.manifest, generation.model_folder) == (published, None)
        assert set(generation.arrays) == set(arrays)
        for name, array in generation.arrays.items():
            assert type(array) is np.ndarray and array.flags.writeable and array.flags.c_contiguous
            np.testing.assert_array_equal(array, arrays[name], strict=True)

    def test_a_reader_follows_builds_and_old_ones_are_pruned(self, place):
        first = build(place, 1, keep=2)
        reader = open_folder(place)
        loaded = reader.load()
        assert reader.current() == first
        names = [build(place, value, keep=2) for value in (2, 3)]
        eventually(lambda: reader.current() == names[-1])
        assert [reader.manifest(name).generation for name in reader.names()] == names
        assert from_json_array(reader.load().arrays["notes.json"], dict) == {"value": 3}
        assert loaded.arrays["large"].sum() == 100_000

    def test_derived_files_go_with_their_generation(self, place):
        folder, names = open_folder(place), []
        for value in (1, 2, 3):
            names.append(build(place, value, keep=2))
            write_derived(folder.path, names[-1], "map.json", b"{}")
        assert sorted(path.name for path in (folder.path / "derived").iterdir()) == names[1:]

    def test_a_failed_check_publishes_nothing(self, place):
        def refuse(generation):
            raise BuildRefused(f"{generation.arrays['large'][0]:.0f} is no good")

        first = build(place, 1)
        with pytest.raises(BuildRefused, match="2 is no good"):
            build(place, 2, check=refuse)
        assert open_folder(place).names() == [open_folder(place).current()] == [first]

    def test_a_second_build_is_refused_until_the_first_ends(self, place):
        with building(place), pytest.raises(BuildRefused, match="Another build"):
            build(place, 1)
        with pytest.raises(NotAnIndex, match="no generation"):
            open_folder(place).current()
        assert build(place, 1).startswith("0001-")

    def test_rolling_back_and_forward(self, place):
        names = [build(place, value) for value in (1, 2, 3)]
        assert rollback(place).items == 2
        assert rollback(place).items == 1
        with pytest.raises(InvalidInput, match="no intact generation before"):
            rollback(place)
        with pytest.raises(InvalidInput, match="no generation '9'"):
            rollback(place, "9")
        assert rollback(place, names[2]).items == 3
        assert rollback(place, "1").items == open_folder(place).load().manifest.items == 1
        fourth = build(place, 4, keep=2)
        assert fourth.startswith("0004-")
        assert open_folder(place).names() == [names[0], fourth]

    def test_rolling_back_makes_no_index(self, place):
        with pytest.raises(NotAnIndex, match="suchlike build"):
            rollback(place)

    def test_a_backup_has_the_model(self, place, tmp_path):
        (tmp_path / "model" / "inner").mkdir(parents=True)
        (tmp_path / "model" / "inner" / "weights").write_text("123")
        name = build(place, 1, model=tmp_path / "model")
        backup(place, tmp_path / "copy")
        copy = open_folder(tmp_path / "copy")
        assert copy.load().manifest == open_folder(place).manifest(name)
        assert (copy.load().model_folder / "inner" / "weights").read_text() == "123"
        with closing(copy.open_store()) as store:
            assert store.offsets().events == 0
