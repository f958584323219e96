"""Open an index folder by its path or its address."""

from pathlib import Path

from suchlike_engine.storage.generations.bucket_folder import BucketFolder
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.layout import is_address


def open_folder(path: Path | str) -> IndexFolder:
    """Return the folder at a path or, given an s3:// address, a copy that follows the bucket."""
    if is_address(path):
        return BucketFolder(path)
    return IndexFolder(path)
