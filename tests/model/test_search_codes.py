import suchlike
from suchlike_indexer.content import vectoriser


def test_a_search_through_compressed_codes_finds_what_a_flat_scan_does(demo, tmp_path, monkeypatch):
    flat = suchlike.build(demo / "films.csv", out=tmp_path / "index")
    queries = ["stranded alien", "a boxer's last chance", "love in wartime"]
    expected = [[hit.id for hit in flat.search(query, k=5)] for query in queries]
    assert not list(tmp_path.rglob("content.search_codes.*"))

    monkeypatch.setattr(vectoriser, "_SEARCH_CODES_ABOVE", 0)
    coded = suchlike.rebuild(tmp_path / "index")
    assert list(tmp_path.rglob("content.search_codes.*"))
    assert [[hit.id for hit in coded.search(query, k=5)] for query in queries] == expected
