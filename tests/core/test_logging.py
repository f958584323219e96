"""A host program decides where the messages of a build go."""

import logging

import pytest

import suchlike
from catalogs import films
from suchlike_indexer import progress


@pytest.fixture
def build_and_draw_a_bar(monkeypatch, capsys):
    """Returns all that reaches standard error."""
    monkeypatch.setattr(progress, "_BAR_DELAY_SECONDS", 0)

    def run():
        suchlike.build(films(), encoder="onehot").close()
        with progress.bar("Working", 1) as bar:
            bar.update()
        return capsys.readouterr().err

    return run


def test_progress_goes_to_standard_error_by_default(build_and_draw_a_bar):
    printed = build_and_draw_a_bar()
    assert printed.count("Published generation") == 1
    assert "Working" in printed


def test_one_level_silences_messages_and_bars(build_and_draw_a_bar, caplog):
    caplog.set_level(logging.WARNING, "suchlike")
    caplog.handler.setLevel(logging.NOTSET)
    assert build_and_draw_a_bar() == ""
    assert caplog.text == ""


@pytest.mark.parametrize("configured", [None, "suchlike"], ids=["root", "suchlike"])
def test_a_host_that_logs_gets_each_message_once(build_and_draw_a_bar, caplog, configured):
    caplog.set_level(logging.INFO, configured)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("host: %(message)s"))
    logging.getLogger(configured).addHandler(handler)
    try:
        printed = build_and_draw_a_bar()
    finally:
        logging.getLogger(configured).removeHandler(handler)
    assert printed.count("Published generation") == printed.count("host: Published") == 1
