"""One catalog, saved in many ways, must read the same."""

import bz2
import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile
from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suchlike_indexer.reading.formats.delimited import read_delimited
from suchlike_indexer.reading.formats.files import read_table
from suchlike_indexer.reading.table import FileOptions
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput

VALUES = {
    "id": ["007", "NA", "9007199254740993"],
    "title": ["Café Noir", 'The "Long" Harvest', "Orbit; or, Zoë’s Fall"],
    "genres": [["Drama", "Crime"], ["Drama"], None],
    "price": [1234.5, 8, None],
    "released": ["1999-03-25", "2004-11-02", "2018-05-06"],
    "in_stock": [True, False, True],
}
RECORDS = [dict(zip(VALUES, row, strict=True)) for row in zip(*VALUES.values(), strict=True)]


def as_csv(delimiter=",", lineterminator="\n", quoting=csv.QUOTE_MINIMAL, **columns):
    cells = VALUES | {"genres": ["Drama, Crime", "Drama", ""]} | columns
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=lineterminator, quoting=quoting)
    writer.writerows([cells, *zip(*cells.values(), strict=True)])
    return text.getvalue()


def as_zip(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


CLEAN = as_csv()
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
CSV_FILES = {
    "clean": CLEAN,
    **{f"separator {mark!r}": as_csv(mark) for mark in ";\t|~"},
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "crlf": as_csv(lineterminator="\r\n"),
    "cr": as_csv(lineterminator="\r"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "excel hint": "sep=;\n" + as_csv(";"),
    "title rows": "Film list,,,,,\nExported on, 3 May\n\n" + CLEAN,
    "total row": CLEAN + "Total,,,1242.5,,\n",
    "empty rows": HEADER + "\n,,,,,\n".join(ROWS) + "\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "header repeated": CLEAN + HEADER,
    "duplicate row": CLEAN + ROWS[0],
    "header case and spaces": HEADER.upper().replace(",", " , ") + "".join(ROWS),
    "tag case and spaces": as_csv(genres=[" Drama|Crime ", "DRAMA", ""]),
    "python lists": as_csv(genres=["['Drama', 'Crime']", "['Drama']", "[]"]),
    "decimal commas": as_csv(";", price=["1.234,50 €", "8,00 €", ""]),
    "currency": as_csv(price=["$1,234.50", "$8", "n/a"]),
    "day first": as_csv(released=["25/03/1999", "02/11/2004", "06/05/2018"]),
    "month first": as_csv(released=["3/25/99", "11/2/04", "5/6/18"]),
    "epoch": as_csv(released=[922320000000, 1099353600000, 1525564800000]),
    "guarded ids": as_csv(id=['="007"', "NA", "'9007199254740993"]),
    "html": as_csv(
        title=["<b>Caf&eacute;</b> Noir", "The &quot;Long&quot; Harvest", VALUES["title"][2]]
    ),
    "yes and no": as_csv(in_stock=["Yes", "no", "Y"]),
    "colour codes": as_csv(title=[f"\x1b[32m{title}\x1b[0m" for title in VALUES["title"]]),
    "hive": as_csv("\x01"),
    "fast bzip2": bz2.compress(CLEAN.encode(), 1),
    "spaces around quotes": CLEAN.replace(',"Drama, Crime",', ', "Drama, Crime" ,'),
    "nul": CLEAN.replace("Noir", "Noir\0"),
}
JSON_FILES = {
    "list": json.dumps(RECORDS),
    "under a key": json.dumps(
        {"total": 3, "data": {"films": RECORDS}, "meta": {"page": 1}}, indent=2
    ),
    "keyed by id": json.dumps({record["id"]: dict(list(record.items())[1:]) for record in RECORDS}),
    "lines": "\n\n".join(map(json.dumps, RECORDS)),
    "python lines": "\n".join(map(repr, RECORDS)),
    "columns": json.dumps(VALUES),
    "split": json.dumps(
        {"columns": list(VALUES), "data": [list(record.values()) for record in RECORDS]}
    ),
    "key case": json.dumps(
        [RECORDS[0], *({key.upper(): value for key, value in r.items()} for r in RECORDS[1:])]
    ),
    "named objects": json.dumps(
        [r | {"genres": [{"id": 1, "name": g} for g in r["genres"] or []]} for r in RECORDS]
    ),
    "tags as keys": json.dumps(
        [r | {"genres": dict.fromkeys(r["genres"] or [], 9)} for r in RECORDS]
    ),
}


def assert_clean(dataset):
    assert {name.lower(): values for name, values in dataset.catalog.values.items()} == VALUES
    assert [column.role for column in dataset.catalog.columns] == [
        "id",
        "title",
        "tags",
        "number",
        "date",
        "flag",
    ]


@pytest.mark.parametrize("kind", CSV_FILES)
def test_csv(load, kind):
    assert_clean(load(CSV_FILES[kind]))


@pytest.mark.parametrize("kind", JSON_FILES)
def test_json(load, kind):
    assert_clean(load(JSON_FILES[kind], name="items.json"))


def test_a_clean_file_needs_no_notes(load):
    assert load(CLEAN).notes == []


def test_dataframe_and_parquet(load):
    frame = pd.DataFrame(VALUES | {"released": pd.to_datetime(VALUES["released"])})
    assert_clean(load(frame))
    assert_clean(load(frame.set_index("id")))
    assert_clean(load(frame.to_parquet(), name="items.parquet"))
    assert_clean(load(gzip.compress(frame.to_parquet()), name="items.parquet.gz"))
    assert_clean(load(as_zip(items=CLEAN), name="items.zip"))


def test_workbook(load, tmp_path):
    cells = {
        "genres": ["Drama; Crime", "Drama", None],
        "released": list(map(date.fromisoformat, VALUES["released"])),
    }
    with pd.ExcelWriter(path := tmp_path / "items.xlsx") as workbook:
        pd.DataFrame({"name": ["About"]}).to_excel(workbook, sheet_name="Cover", index=False)
        pd.DataFrame(VALUES | cells).to_excel(
            workbook, sheet_name="Films", index=False, startrow=2, startcol=1
        )
    assert_clean(dataset := load(path))
    assert "--sheet" in dataset.notes[0]
    assert load(path, sheet="cover").catalog.ids == ["about"]
    with pytest.raises(InvalidInput, match="Did you mean 'Films'"):
        load(path, sheet="Flims")


def test_nested_objects_read_alike_from_json_cells_and_frames(load):
    records = [{"id": 1, "maker": {"name": "Acme", "size": 1.5}}, {"id": 2, "maker": None}]
    expected = {"id": ["1", "2"], "maker.name": ["Acme", None], "maker.size": [1.5, None]}
    assert load(json.dumps(records)).catalog.values == expected
    assert load(pd.DataFrame(records)).catalog.values == expected
    assert load(pd.DataFrame(records).to_parquet()).catalog.values == expected
    assert load(pd.DataFrame(records).to_csv(index=False)).catalog.values == expected
    assert list(load(json.dumps(records), drop=["maker"]).catalog.values) == ["id"]


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("s1,Movie,Heat\ns2,Movie,Orbit\n", 2),
        ("name,2019,2020\nMug,4,5\n", 1),
        ("Stock, 2024\nid,title\n1,Mug\n", 1),
    ],
)
def test_a_header_is_told_from_data_and_from_a_title(load, text, items):
    assert len(load(text).catalog.ids) == items


def test_no_header(load):
    guessed = load("1,Night Train,2004\n2,Orbit,2018\n")
    assert [column.role for column in guessed.catalog.columns] == ["id", "title", "number"]
    assert guessed.catalog.ids == ["1", "2"] and "--header" in guessed.notes[0]
    assert_clean(load("".join(ROWS), header=list(VALUES)))
    with pytest.raises(InvalidInput, match="2 names, but items.csv has 6 columns"):
        load("".join(ROWS), header=["a", "b"])


@pytest.mark.parametrize(
    ("text", "encoding"), [("千と千尋の物語、森の猫", "cp932"), ("Война и мир зимой", "cp1251")]
)
def test_other_code_pages(load, text, encoding):
    dataset = load(f"id,title\n1,{text}\n".encode(encoding))
    assert dataset.catalog.values["title"] == [text] and "--encoding" in dataset.notes[0]


def test_one_bad_byte_is_noted_and_naming_the_encoding_keeps_the_rest(load):
    broken = CLEAN.encode().replace(b"Harvest", b"Harv\xe9st")
    assert "is not UTF-8" in load(broken).notes[0]
    dataset = load(broken, encoding="utf-8")
    assert dataset.catalog.values["title"][:2] == ["Café Noir", 'The "Long" Harv\ufffdst']
    assert "line 3" in dataset.notes[0]


MOVIELENS = {
    "100k": {
        "u.item": "1|Café Été (1995)|01-Jan-1995||http://x.test/1|0|1|1" + "|0" * 16 + "\n"
        "2|Orbit, The (1997)|02-Feb-1997||http://x.test/2|0|1|0" + "|0" * 16 + "\n",
        "u.data": "9\t2\t4\t881250949\n",
    },
    "1m": {
        "movies.dat": "1::Café Été (1995)::Action|Adventure\n2::Orbit, The (1997)::Action\n",
        "ratings.dat": "9::2::4::881250949\n",
    },
    "csv": {
        "movies.csv": 'movieId,title,genres\n1,Café Été (1995),Action|Adventure\n2,"Orbit, The (1997)",Action\n',
        "ratings.csv": "userId,movieId,rating,timestamp\n9,2,4.0,881250949\n",
    },
}


@pytest.mark.parametrize("edition", MOVIELENS)
def test_movielens_in_a_folder_or_its_zip(load, save, edition):
    encoding = "utf-8" if edition == "csv" else "latin-1"
    files = {
        f"ml/{name}": text.encode(encoding)
        for name, text in (MOVIELENS[edition] | {"README": "x"}).items()
    }
    folder = [save(content, name) for name, content in files.items()][0].parent
    for dataset in (load(folder), load(as_zip(**files), name="ml.zip")):
        values = dataset.catalog.values
        assert values["title"] == ["Café Été (1995)", "Orbit, The (1997)"]
        assert (values["genres"], values["year"]) == (
            [["Action", "Adventure"], ["Action"]],
            [1995, 1997],
        )
        assert dataset.log[["user", "item", "rating", "time"]].values.tolist() == [
            ["9", "2", 4, 881250949]
        ]


REFUSED = {
    "is empty": ("", "a.csv"),
    "no items": (HEADER, "a.csv"),
    "line 2, column 7": ('[\n{"id":}]', "a.json"),
    "holds no items": ('{"total": 0, "items": []}', "a.json"),
    "damaged Parquet": (b"PAR1 cut", "a.parquet"),
    "as a workbook": (b"PK\x03\x04 cut", "a.xlsx"),
    "Cannot read": (gzip.compress(CLEAN.encode())[:-20], "a.csv.gz"),
    "not text": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "a.csv"),
    "is a web page": ("<!DOCTYPE html><p>Sign in</p>", "a.csv"),
    "2 files": (as_zip(a="x", b="y"), "a.zip"),
    "line 2: 'text' is over the limit": (f"id,text\n1,{'a ' * limits.CELL_LENGTH}\n", "a.csv"),
    "over 2,000 columns": (",".join(f"c{n}" for n in range(limits.COLUMNS + 1)) + "\n", "a.csv"),
    "has over 2,000": (
        json.dumps([{"id": n, f"k{n}": 1} for n in range(limits.COLUMNS)]),
        "a.json",
    ),
    "fills under 1 cell in 100": (
        json.dumps([{f"k{n % 1500}": 1} for n in range(15_000)]),
        "a.json",
    ),
    "is nested more than 16": ("[" * 100_000, "a.json"),
    "nested more than 16 levels": (
        '[{"id": 1, "a": ' + '{"a": ' * 20 + "1" + "}" * 21 + "]",
        "a.json",
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(load, message):
    content, name = REFUSED[message]
    with pytest.raises(InvalidInput, match=message):
        load(content, name=name)


def test_a_missing_file_and_a_wrong_kind_of_source(load, tmp_path):
    with pytest.raises(InvalidInput, match="There is no file"):
        load(tmp_path / "nowhere.csv")
    with pytest.raises(InvalidInput, match="path or a pandas DataFrame"):
        load(42)


@pytest.mark.parametrize("form", ["json", "jsonl", "parquet", "frame", "frame from parquet", "csv"])
def test_a_list_of_objects_stays_whole_when_asked(save, form):
    items = [
        {"item_id": "007", "name": "Mug", "quantity": 2},
        {"item_id": "B", "name": "Café", "quantity": 1},
    ]
    events = [
        {"user": "u", "ecommerce": {"items": items}},
        {"user": "v", "ecommerce": {"items": []}},
    ]
    frame = pd.DataFrame(events)
    source = {
        "json": save(json.dumps(events), "log.json"),
        "jsonl": save("\n".join(map(json.dumps, events)), "log.jsonl"),
        "parquet": save(frame.to_parquet(), "log.parquet"),
        "frame": frame,
        "frame from parquet": pd.read_parquet(io.BytesIO(frame.to_parquet())),
        "csv": save(
            pd.DataFrame({"user": ["u", "v"], "ecommerce.items": [json.dumps(items), ""]}).to_csv()
        ),
    }[form]
    first, second = (
        read_table(source, "The log", FileOptions([], keep_objects=True))
        .columns["ecommerce.items"]
        .to_pylist()
    )
    assert json.loads(first) == items
    assert second == ""


def test_far_dates_in_parquet_and_workbooks(load, tmp_path):
    moments = [datetime(9999, 12, 31), datetime(2020, 1, 2), datetime(1, 1, 1)]
    expected = ["9999-12-31", "2020-01-02", "0001-01-01"]
    for kind, as_spark in [("date32", False), ("timestamp[us]", False), ("timestamp[us]", True)]:
        table = pa.table({"id": ["a", "b", "c"], "expires": pa.array(moments).cast(kind)})
        pyarrow.parquet.write_table(
            table, path := tmp_path / "a.parquet", use_deprecated_int96_timestamps=as_spark
        )
        assert load(path).catalog.values["expires"] == expected
    pd.DataFrame({"id": ["a", "b"], "expires": moments[:2]}).to_excel(
        path := tmp_path / "a.xlsx", index=False
    )
    assert load(path).catalog.values["expires"] == expected[:2]


def test_only_a_column_of_html_loses_its_markup(load):
    values = load(
        "id,title,description\n1,The <select> tag,<p>Use &lt;b&gt;</p>\n2,Tin,Plain\n"
    ).catalog.values
    assert values["title"] == ["The <select> tag", "Tin"]
    assert values["description"] == ["Use <b>", "Plain"]


def test_a_header_in_angle_brackets_is_not_xml(load):
    assert load("<id>,<title>\n1,Mug\n").catalog.ids == ["1"]


def test_reading_leaves_the_field_size_limit_of_csv_alone(save):
    program = """
import csv, pathlib, sys
csv.field_size_limit(50)
from suchlike_indexer.reading import table
from suchlike_indexer.reading.formats import files
read = files.read_table(pathlib.Path(sys.argv[1]), "", table.FileOptions([]))
print(csv.field_size_limit(), len(read.columns["text"][0].as_py()))
"""
    path = save(f'id,text\n1,"{"a," * 100_000}"\n2\n')
    assert subprocess.check_output([sys.executable, "-c", program, path], text=True).split() == [
        "50",
        "200000",
    ]


PROPERTY = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@PROPERTY
@given(st.lists(st.lists(st.text('a ,"\né', max_size=4), max_size=3), max_size=6))
def test_csv_gives_back_the_rows_and_the_lines_that_were_written(rows):
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows([["id", "title", "text"]] + [["x", "y", "z"]] * 20)
    expected = {}
    for row in rows:
        if row:
            expected[text.getvalue().count("\n") + 1] = row + [""] * (3 - len(row))
        writer.writerow(row)
    table = read_delimited(text.getvalue().encode(), "a.csv", FileOptions([], separator=","))
    cells = zip(*(column.to_pylist() for column in table.columns.values()), strict=True)
    assert dict(list(zip(table.places.tolist(), map(list, cells), strict=True))[20:]) == expected


@PROPERTY
@given(st.text('ab ,"\\\n\r', max_size=30))
def test_whatever_is_in_a_csv_file_the_row_below_it_is_whole(junk):
    data = "id,title\n" + "1,A\n" * 400 + junk + "\n9,Last\n"
    table = read_delimited(data.encode(), "a.csv", FileOptions([], separator=","))
    assert [column[-1].as_py() for column in table.columns.values()] == ["9", "Last"]
    assert table.places[-1] == len(data.splitlines())
    assert len(table.columns["id"]) == len(table)
