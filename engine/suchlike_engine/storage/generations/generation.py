"""One generation on disk: its arrays, its text model, and a manifest with every checksum."""

import mmap
import re
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote

import msgspec
import numpy as np
import xxhash

from suchlike_engine.arrays import RAW_SUFFIXES, Array, Arrays
from suchlike_engine.storage import disk
from suchlike_engine.storage.formats import check_format
from suchlike_engine.storage.generations.manifest_formats import decode_manifest
from suchlike_schemas.errors import DamagedIndex
from suchlike_schemas.manifest import FORMAT, Manifest

MANIFEST = "manifest.json"
SEAL = "manifest.checksum"  # written last: a folder without it is no generation
MODEL = "model"  # the folder of the text model
ARRAYS = "parts"  # the folder of the arrays

# The files that a manifest may list. None is outside the generation.
FILE = re.compile(rf"({MODEL}|{ARRAYS})(/(?!\.\.(/|$))[^/\\]+)+")

# Each map holds a descriptor, and a wide catalog has hundreds of arrays, so smaller files than this
# are read instead.
MAP_FROM_BYTES = 256 * 1024

_BLOCK_BYTES = 256 * 1024  # how much of a file a checksum reads at a time

# Python has this name from 3.13. The number is that of Linux on x86 and Arm.
_MAP_NORESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000)

# NumPy parses a header with `ast`, which in Python 3.11 can fail when two threads use it at once.
_header_lock = threading.Lock()
# To write is mostly to copy into the page cache, which is work for the processor.
_WRITING_THREADS = 2


@dataclass(frozen=True, eq=False)
class Generation:
    """A generation that has been verified and loaded.

    Pruning leaves `model_folder` in place for as long as this object lives, as the model loads on
    first use.
    """

    manifest: Manifest
    arrays: Arrays
    path: Path
    model_folder: Path | None


class Versioned(msgspec.Struct):
    """The one field that every format has."""

    format: int


def write_generation(
    path: Path, manifest: Manifest, arrays: Arrays, model_folder: Path | None
) -> Manifest:
    """Write a generation into a new folder, and return its manifest with the checksums."""
    (path / ARRAYS).mkdir(parents=True)
    with ThreadPoolExecutor(_WRITING_THREADS) as pool:
        writes = [pool.submit(_copy_files, model_folder, path / MODEL)] if model_folder else []
        writes += [pool.submit(_write_array, path / ARRAYS, *entry) for entry in arrays.items()]
    for write in writes:
        write.result()
    files = sorted(file for file in path.rglob("*") if file.is_file())
    checksums = {file.relative_to(path).as_posix(): checksum(file) for file in files}
    manifest = msgspec.structs.replace(manifest, checksums=checksums)
    (path / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
    (path / SEAL).write_text(checksum(path / MANIFEST))
    disk.sync_tree(path)
    return manifest


def load_generation(path: Path) -> Generation:
    """Verify a generation's files and map its arrays, or raise DamagedIndex."""
    manifest = read_manifest(path)
    has_model = any(name.startswith(f"{MODEL}/") for name in manifest.checksums)
    arrays: dict[str, Array] = {}
    generation = Generation(manifest, arrays, path, path / MODEL if has_model else None)
    try:
        if has_model:
            disk.lease(path / MODEL, generation)
        verify(path, manifest)
        for file in manifest.checksums:
            if file.startswith(f"{ARRAYS}/"):
                name, array = _read_array(path / file)
                arrays[name] = array
    except OSError as problem:
        raise _unreadable(path, problem) from None
    return generation


def verify(path: Path, manifest: Manifest) -> None:
    """Raise DamagedIndex unless every file that the manifest lists matches its checksum."""
    for name, expected in manifest.checksums.items():
        if checksum(path / name) != expected:
            raise damaged(path.name, f"{path / name} does not match its checksum")


def read_manifest(path: Path) -> Manifest:
    """Read the manifest of the generation in this folder."""
    try:
        return parse_manifest(path.name, (path / MANIFEST).read_bytes(), (path / SEAL).read_bytes())
    except OSError as problem:
        raise _unreadable(path, problem) from None


def parse_manifest(name: str, content: bytes, seal: bytes) -> Manifest:
    """Check a manifest's format and its seal, and decode it. `name` is the generation's."""
    try:
        found = msgspec.json.decode(content, type=Versioned).format
        check_format(f"Generation {name}", found, FORMAT)
        if xxhash.xxh3_128_hexdigest(content).encode() != seal:
            raise damaged(name, f"{MANIFEST} does not match {SEAL}")
        manifest = decode_manifest(content)
    except (msgspec.DecodeError, UnicodeError) as problem:
        raise damaged(name, f"{MANIFEST} cannot be read ({problem})") from None
    if not all(map(FILE.fullmatch, manifest.checksums)):
        raise damaged(name, f"{MANIFEST} lists a file outside the generation")
    return manifest


def remove_generation(path: Path) -> None:
    """Delete a generation, but for a text model that a running worker may yet load.

    Arrays are mapped, so a worker needs no file of theirs.
    """
    (path / SEAL).unlink(missing_ok=True)
    shutil.rmtree(path / ARRAYS if disk.is_leased(path / MODEL) else path)


def _unreadable(path: Path, problem: OSError) -> DamagedIndex:
    return damaged(path.name, f"{problem.filename} cannot be read ({problem.strerror})")


def damaged(name: str, reason: str) -> DamagedIndex:
    """Return the error for a generation that cannot be used for this reason."""
    return DamagedIndex(
        f"Generation {name} is damaged: {reason}. Build again, or go back to an older one with `suchlike rollback`."
    )


def checksum(file: Path) -> str:
    """Return the hash of a file's content."""
    digest = xxhash.xxh3_128()
    with file.open("rb", buffering=0) as stream:
        while block := stream.read(_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()


def _copy_files(source: Path, target: Path) -> None:
    """Copy a folder's files. With links, one damaged file would spoil every generation."""
    for file in source.rglob("*"):
        if file.is_file():
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _write_array(folder: Path, name: str, array: Array) -> None:
    """Write an array as a .npy file, or as bare bytes if its name has a suffix of its own.

    It uses Python's own files, because NumPy's writer reports a full disk without its cause.
    """
    array = np.asarray(array, order="C")
    if array.dtype.hasobject:
        raise TypeError(f"The array {name} holds Python objects.")
    is_raw = name.endswith(RAW_SUFFIXES)
    suffix = "" if is_raw else ".npy"
    with (folder / (quote(name, safe="") + suffix)).open("xb") as stream:
        if not is_raw:
            header = np.lib.format.header_data_from_array_1_0(array)
            np.lib.format.write_array_header_1_0(stream, header)
        stream.write(array.reshape(-1).view(np.uint8).data)


def _read_array(file: Path) -> tuple[str, Array]:
    """Return the name and the array that `_write_array` wrote to this file."""
    with file.open("rb") as stream:
        is_large = file.stat().st_size >= MAP_FROM_BYTES
        content = _mapped(stream) if is_large else bytearray(stream.read())
        if file.name.endswith(RAW_SUFFIXES):
            return unquote(file.name), np.frombuffer(content, np.uint8)
        stream.seek(0)
        np.lib.format.read_magic(stream)
        with _header_lock:
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        array = np.frombuffer(content, dtype, offset=stream.tell())
        return unquote(file.stem), array.reshape(shape)


def _mapped(stream: BinaryIO) -> mmap.mmap:
    """Map a file so that it looks writable, though nothing writes to it.

    Numba compiles a kernel again for each mix of read-only and writable arguments. But Linux sets
    memory aside for a writable private mapping, and refuses one that is larger than its memory,
    unless it is told not to reserve any.
    """
    if sys.platform == "linux":
        return mmap.mmap(stream.fileno(), 0, flags=mmap.MAP_PRIVATE | _MAP_NORESERVE)
    return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
