"""One generation on disk: its parts, its text model, and a manifest with a checksum of every file."""

import mmap
import re
import shutil
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote

import msgspec
import numpy as np
import xxhash

from suchlike_engine.arrays import RAW_SUFFIXES, Array, Arrays
from suchlike_engine.storage import disk
from suchlike_engine.storage.generations.manifest_formats import decode_manifest
from suchlike_schemas.errors import DamagedIndex, FormatTooNew
from suchlike_schemas.manifest import FORMAT, Manifest

MANIFEST = "manifest.json"
SEAL = "manifest.checksum"
MODEL = "model"
PARTS = "parts"
FILE = re.compile(rf"({MODEL}|{PARTS})(/(?!\.\.(/|$))[^/\\]+)+")

# Each map holds a descriptor, and a wide catalog has hundreds of parts, so small ones are read instead.
MAP_FROM_BYTES = 256 * 1024

# Python has this name from 3.13. The number is that of Linux on x86 and Arm.
_MAP_NORESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000)

# NumPy parses a header with `ast`, which in Python 3.11 can fail when two threads use it at once.
_header_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class Generation:
    """Pruning leaves `model_folder` in place for as long as this object lives, as the model loads on first use."""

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
    (path / PARTS).mkdir(parents=True)
    for name, array in arrays.items():
        _write_part(path / PARTS, name, array)
    if model_folder:
        _copy_files(model_folder, path / MODEL)
    files = sorted(file for file in path.rglob("*") if file.is_file())
    checksums = {file.relative_to(path).as_posix(): checksum(file) for file in files}
    manifest = msgspec.structs.replace(manifest, checksums=checksums)
    (path / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
    (path / SEAL).write_text(checksum(path / MANIFEST))
    disk.sync_tree(path)
    return manifest


def load_generation(path: Path) -> Generation:
    manifest = read_manifest(path)
    has_model = any(name.startswith(f"{MODEL}/") for name in manifest.checksums)
    arrays: dict[str, Array] = {}
    generation = Generation(manifest, arrays, path, path / MODEL if has_model else None)
    try:
        if has_model:
            disk.lease(path / MODEL, generation)
        verify(path, manifest)
        arrays.update(
            _read_part(path / name) for name in manifest.checksums if name.startswith(f"{PARTS}/")
        )
    except OSError as problem:
        raise damaged(
            path.name, f"{problem.filename} cannot be read ({problem.strerror})"
        ) from None
    return generation


def verify(path: Path, manifest: Manifest) -> None:
    for name, expected in manifest.checksums.items():
        if checksum(path / name) != expected:
            raise damaged(path.name, f"{path / name} does not match its checksum")


def read_manifest(path: Path) -> Manifest:
    try:
        return parse_manifest(path.name, (path / MANIFEST).read_bytes(), (path / SEAL).read_bytes())
    except OSError as problem:
        raise damaged(
            path.name, f"{problem.filename} cannot be read ({problem.strerror})"
        ) from None


def parse_manifest(name: str, content: bytes, seal: bytes) -> Manifest:
    try:
        check_format(
            f"Generation {name}", msgspec.json.decode(content, type=Versioned).format, FORMAT
        )
        if xxhash.xxh3_128_hexdigest(content).encode() != seal:
            raise damaged(name, f"{MANIFEST} does not match {SEAL}")
        manifest = decode_manifest(content)
    except (msgspec.DecodeError, UnicodeError) as problem:
        raise damaged(name, f"{MANIFEST} cannot be read ({problem})") from None
    if not all(map(FILE.fullmatch, manifest.checksums)):
        raise damaged(name, f"{MANIFEST} lists a file outside the generation")
    return manifest


def remove_generation(path: Path) -> None:
    """Parts are mapped, so a running worker needs no file of theirs. It may yet need the model's."""
    (path / SEAL).unlink(missing_ok=True)
    shutil.rmtree(path / PARTS if disk.is_leased(path / MODEL) else path)


def check_format(subject: str, found: int, known: int) -> None:
    if found > known:
        raise FormatTooNew(
            f"{subject} has format {found}, and this version of suchlike reads up to {known}. "
            "Upgrade suchlike to read it."
        )


def damaged(name: str, reason: str) -> DamagedIndex:
    return DamagedIndex(
        f"Generation {name} is damaged: {reason}. Build again, or go back to an older one with `suchlike rollback`."
    )


def checksum(file: Path) -> str:
    digest = xxhash.xxh3_128()
    with file.open("rb", buffering=0) as stream:
        while block := stream.read(1 << 18):
            digest.update(block)
    return digest.hexdigest()


def _copy_files(source: Path, target: Path) -> None:
    """Copies and not links, so that one damaged file cannot spoil every generation."""
    for file in source.rglob("*"):
        if file.is_file():
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _write_part(folder: Path, name: str, array: Array) -> None:
    """Through Python's own files, because NumPy's writer reports a full disk without its cause."""
    raw = name.endswith(RAW_SUFFIXES)
    array = np.asarray(array, order="C")
    if array.dtype.hasobject:
        raise TypeError(f"The part {name} holds Python objects.")
    with (folder / (quote(name, safe="") + ("" if raw else ".npy"))).open("xb") as stream:
        if not raw:
            np.lib.format.write_array_header_1_0(
                stream, np.lib.format.header_data_from_array_1_0(array)
            )
        stream.write(array.reshape(-1).view(np.uint8).data)


def _read_part(file: Path) -> tuple[str, Array]:
    with file.open("rb") as stream:
        content = (
            _mapped(stream) if file.stat().st_size >= MAP_FROM_BYTES else bytearray(stream.read())
        )
        if file.name.endswith(RAW_SUFFIXES):
            return unquote(file.name), np.frombuffer(content, np.uint8)
        stream.seek(0)
        np.lib.format.read_magic(stream)
        with _header_lock:
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        return unquote(file.stem), np.frombuffer(content, dtype, offset=stream.tell()).reshape(
            shape
        )


def _mapped(stream: BinaryIO) -> mmap.mmap:
    """Map a file so that it looks writable, though nothing writes to it.

    Numba compiles a kernel again for each mix of read-only and writable arguments. But Linux sets memory aside for
    a writable private mapping, and refuses one that is larger than its memory, unless it is told not to reserve any.
    """
    if sys.platform == "linux":
        return mmap.mmap(stream.fileno(), 0, flags=mmap.MAP_PRIVATE | _MAP_NORESERVE)
    return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
