"""Small files that would expand past memory are refused by a stated limit."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from suchlike_schemas.errors import InvalidInput

SHORT_ROWS = b"id,title\n" + b"1,a\n" * 3_000_000


def as_zip(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def as_parquet(column, **options):
    packed = io.BytesIO()
    pyarrow.parquet.write_table(
        pa.table({"title": column}), packed, compression="zstd", store_schema=False, **options
    )
    return packed.getvalue()


def as_workbook(cells):
    workbook = openpyxl.Workbook()
    for place, value in cells.items():
        workbook.active[place] = value
    workbook.save(packed := io.BytesIO())
    return packed.getvalue()


PACKED = {
    "a.csv.gz": lambda: gzip.compress(SHORT_ROWS),
    "a.csv.xz": lambda: lzma.compress(SHORT_ROWS, preset=0),
    "a.csv.bz2": lambda: bz2.compress(b"a" * 11_000_000),
    "a.zip": lambda: as_zip({"a.csv": SHORT_ROWS}),
    "twice.zip": lambda: as_zip(
        {"a.csv.gz": gzip.compress(b"".join(b"%d,a\n" % n for n in range(300))) * 6_000}
    ),
    "a.xml.gz": lambda: gzip.compress(b"<a>" + b"<b/>" * 3_000_000 + b"</a>"),
    "posts.zip": lambda: as_zip({f"{number}.md": b"a" * 1_000_000 for number in range(11)}),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_packed_file(load, name):
    with pytest.raises(InvalidInput, match="unpacks to over 10 MB and over 200 times its size"):
        load(PACKED[name](), name=name)


def repeated(text, times):
    return pa.DictionaryArray.from_arrays(np.zeros(times, np.int32), [text])


LONG = "a" * 100_000
TABLES = {
    "many rows": lambda: as_parquet(pa.nulls(13_000_000, pa.int8())),
    "one long text in every row": lambda: as_parquet(repeated(LONG, 100_000)),
    "in lists": lambda: as_parquet(pa.ListArray.from_arrays([0, 100_000], repeated(LONG, 100_000))),
    "in objects": lambda: as_parquet(pa.StructArray.from_arrays([repeated(LONG, 100_000)], ["a"])),
    "as differences": lambda: as_parquet(
        repeated(LONG, 1_100).cast(pa.string()),
        use_dictionary=False,
        column_encoding="DELTA_BYTE_ARRAY",
    ),
    "a shared string in every row": lambda: as_zip(
        {
            "xl/sharedStrings.xml": f"<sst><si><t>{LONG}</t></si></sst>",
            "xl/worksheets/sheet1.xml": "".join(
                f'<c r="A{row}" t="s"><v>0</v></c>' for row in range(1, 1_100)
            ),
        }
    ),
    "a long sheet": lambda: as_zip({"content.xml": b" " * 101_000_000}),
}


@pytest.mark.parametrize("kind", TABLES)
def test_parquet_and_workbooks(load, kind):
    with pytest.raises(InvalidInput, match="expands to over 100 MB and over 200 times its size"):
        load(TABLES[kind](), name="items.bin")


def test_parquet_below_the_limit_is_read(load):
    assert len(load(as_parquet(repeated(LONG, 10)), name="a.parquet").catalog.ids) == 1


def test_a_workbook_with_a_far_cell(load):
    with pytest.raises(InvalidInput, match="1,000,000 rows and 78 columns.*far from the table"):
        load(as_workbook({"A1": "id", "A2": "a", "BZ1000000": "x"}), name="a.xlsx")


def test_short_rows_under_a_wide_header(load):
    with pytest.raises(InvalidInput, match="fills under 1 cell in 100"):
        load(
            ",".join(f"c{n}" for n in range(1_500))
            + "\n"
            + ("1," * 1_499 + "1\n") * 50
            + "a\n" * 100_000
        )


def test_yaml_aliases(load, save):
    levels = "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
    post = save(f"---\na0: &a0 [x]\n{levels}---\n", "posts/a.md")
    with pytest.raises(InvalidInput, match="a.md: YAML aliases expand .* over 10 times"):
        load(post.parent)


def test_xml_entities(load):
    levels = "".join(f'<!ENTITY a{n} "{f"&a{n - 1};" * 9}">' for n in range(1, 12))
    with pytest.raises(InvalidInput, match="entit"):
        load(
            f'<!DOCTYPE l [<!ENTITY a0 "x">{levels}]><l><i><title>&a11;</title></i></l>',
            name="a.xml",
        )
