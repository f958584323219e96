"""Read the bytes of a file, which may be compressed or in an archive."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from suchlike_indexer.reading.formats.file_limits import Allowance
from suchlike_schemas.errors import InvalidInput, shown

File = Path | zipfile.Path

# Each way of packing one file, by the bytes that it starts with.
_PACKINGS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
# The limit on unpacking is checked after each block of this size.
_BLOCK_BYTES = 2**22


def read_bytes(file: File) -> tuple[bytes, Allowance]:
    """Read and unpack a file. Also return how far its content may expand."""
    with opening(file):
        if isinstance(file, Path):
            data = file.read_bytes()
            allowance = Allowance(file.name, len(data))
        else:
            allowance = Allowance(file.name, file.root.getinfo(file.at).compress_size)
            with file.open("rb") as stream:
                data = _unpacked(stream, allowance)
        for magic, unpack in _PACKINGS.items():
            if data.startswith(magic):
                with unpack(io.BytesIO(data)) as stream:
                    return _unpacked(stream, allowance), allowance
        return data, allowance


def is_zip(path: Path) -> bool:
    """Return whether the path is called a zip. A workbook is one too, but goes by its bytes."""
    return path.suffix.lower() == ".zip" and not path.is_dir()


def zip_members(path: Path) -> dict[str, zipfile.Path]:
    """Return the files of a zip archive, by their paths in it."""
    with opening(path):
        archive = zipfile.Path(zipfile.ZipFile(io.BytesIO(path.read_bytes())))
        return {
            info.filename: archive / info.filename
            for info in archive.root.infolist()
            if not info.is_dir()
        }


@contextmanager
def opening(file: File) -> Iterator[None]:
    """Turn a failure to read or unpack the file into a message for the user."""
    try:
        yield
    except FileNotFoundError:
        raise InvalidInput(f"There is no file {shown(str(file))}. Check the path.") from None
    except (
        OSError,
        EOFError,
        ValueError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as problem:
        raise InvalidInput(
            f"Cannot read {shown(str(file))}: {problem}. Check that it is whole and readable."
        ) from None


def _unpacked(stream: IO[bytes], allowance: Allowance) -> bytes:
    """Read a stream to its end, or until it passes the allowance."""
    unpacked = io.BytesIO()
    while block := stream.read(_BLOCK_BYTES):
        unpacked.write(block)
        allowance.check_unpacked(unpacked.tell())
    return unpacked.getvalue()
