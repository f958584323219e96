"""Tell whether a build's files have changed, by their content.

Their times would not do: an export is often written again unchanged, and a copy may keep its time.
"""

import hashlib
from pathlib import Path

import xxhash

from suchlike_indexer.reading.formats.posts import find_posts
from suchlike_schemas.manifest import Sources


def source_digest(sources: Sources) -> str:
    """Return a hash of the files that a build reads. One that cannot be read counts as such."""
    total = xxhash.xxh3_128()
    for source in filter(None, [sources.catalog, *sources.events, sources.vectors]):
        try:
            for file in source_files(Path(source)):
                with file.open("rb") as stream:
                    content = hashlib.file_digest(stream, xxhash.xxh3_128)
                total.update(bytes(file) + content.digest())
        except OSError:  # the build says what is wrong
            total.update(b"unreadable")
    return total.hexdigest()


def source_files(source: Path) -> list[Path]:
    """Return the files behind a path: itself, a folder's posts, or else a folder's own files.

    A pipe is left out, as it can be read only once.
    """
    files = [source]
    if source.is_dir():
        posts = [file for file in find_posts(source).values() if isinstance(file, Path)]
        files = posts or [file for file in source.iterdir() if not file.name.startswith(".")]
    return sorted(file for file in files if file.is_file())
