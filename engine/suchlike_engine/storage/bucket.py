"""Files under one prefix of an S3 bucket."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from suchlike_schemas.errors import Error, InvalidInput, StoreUnavailable


class Bucket:
    """Every failure but a missing file raises StoreUnavailable."""

    def __init__(self, address: Path | str) -> None:
        found = re.fullmatch(r"s3://?([\w.-]+(/[^*?\[]*)?)", str(address))
        if not found:  # the address is not shown, as it may hold a secret
            raise InvalidInput(
                "An index is a folder or s3://BUCKET/PREFIX. Keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                "and the address of another S3 server in AWS_ENDPOINT_URL."
            )
        self._root = found[1].rstrip("/")
        self.url = f"s3://{self._root}"

    def read(self, name: str) -> bytes | None:
        with self._files() as files:
            try:
                return bytes(files.cat_file(f"{self._root}/{name}"))
            except FileNotFoundError:
                return None

    def write(self, name: str, content: bytes) -> None:
        with self._files() as files:
            files.pipe_file(f"{self._root}/{name}", content)

    def create(self, name: str, content: bytes) -> bool:
        """Write the file unless it exists. Of several writers, one succeeds."""
        with self._files() as files:
            try:
                files.pipe_file(f"{self._root}/{name}", content, mode="create")
            except OSError as problem:  # s3fs recognises the refusal only in Amazon's own words
                answer = getattr(problem.__cause__, "response", {}).get("ResponseMetadata", {})
                if isinstance(problem, FileExistsError) or answer.get("HTTPStatusCode") in (409, 412):
                    return False
                raise
            return True

    def upload(self, file: Path, name: str) -> None:
        with self._files() as files:
            files.put_file(str(file), f"{self._root}/{name}")

    def download(self, name: str, file: Path) -> bool:
        file.parent.mkdir(parents=True, exist_ok=True)
        with self._files() as files:
            try:
                files.get_file(f"{self._root}/{name}", str(file))
            except FileNotFoundError:
                return False
            return True

    def names(self, folder: str = "") -> list[str]:
        """Of all the files under `folder`, relative to it."""
        prefix = f"{self._root}/{folder}".rstrip("/") + "/"
        with self._files() as files:
            return [name.removeprefix(prefix) for name in files.find(prefix) if not name.endswith("/")]

    def remove(self, name: str) -> None:
        with self._files() as files:
            files.rm_file(f"{self._root}/{name}")

    @contextmanager
    def _files(self) -> Iterator[Any]:
        try:
            from s3fs import S3FileSystem
        except ImportError:
            raise InvalidInput(f"{self.url} needs the s3 extra. Run `pip install 'suchlike[s3]'`.") from None
        try:
            # fsspec keeps one of these for each process. It retries by itself, so botocore need not.
            yield S3FileSystem(use_listings_cache=False, config_kwargs={"retries": {"total_max_attempts": 1}})
        except Error:
            raise
        except Exception as problem:  # s3fs, botocore and aiohttp have no base class in common
            raise StoreUnavailable(
                f"Cannot use {self.url}: {str(problem).rstrip('.')}. Check that the bucket exists, and check "
                "AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            ) from None
