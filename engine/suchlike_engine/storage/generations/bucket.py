"""Files under one prefix of an S3 bucket."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from suchlike_schemas.errors import Error, InvalidInput, StoreUnavailable

# botocore retries a timeout, a lost connection, throttling and a 500, 502, 503 or 504, after up to
# 1, 2, 4… seconds.
ATTEMPTS = 6
# s3fs repeats the whole of that when a reply breaks off, which botocore does not see.
S3FS_ATTEMPTS = 2


class Bucket:
    """Files by their names under the prefix. Any failure but a missing file is StoreUnavailable."""

    def __init__(self, address: Path | str, attempts: int = ATTEMPTS) -> None:
        self._attempts = attempts
        found = re.fullmatch(r"s3://?([\w.-]+(/[^*?\[]*)?)", str(address))
        if not found:  # the address is not shown, as it may hold a secret
            raise InvalidInput(
                "An index is a folder or s3://BUCKET/PREFIX. Keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                "and the address of another S3 server in AWS_ENDPOINT_URL."
            )
        self._root = found[1].rstrip("/")
        self.url = f"s3://{self._root}"

    def read(self, name: str) -> bytes | None:
        """Return a file's content, or None if it is missing."""
        with self._files() as files:
            try:
                # With a start, s3fs sends one request. Without, it first asks for the size.
                return bytes(files.cat_file(f"{self._root}/{name}", start=0))
            except FileNotFoundError:
                return None
            except OSError as problem:
                if _status(problem) == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    return b""  # the file is empty
                raise

    def write(self, name: str, content: bytes) -> None:
        """Create or replace a file."""
        with self._files() as files:
            files.pipe_file(f"{self._root}/{name}", content)

    def create(self, name: str, content: bytes) -> bool:
        """Write a file unless it exists, and return whether this call wrote it.

        Of several writers, one succeeds. Each must write content of its own.
        """
        with self._files() as files:
            try:
                files.pipe_file(f"{self._root}/{name}", content, mode="create")
            except OSError as problem:  # s3fs recognises the refusal only in Amazon's own words
                refusals = (HTTPStatus.CONFLICT, HTTPStatus.PRECONDITION_FAILED)
                if not isinstance(problem, FileExistsError) and _status(problem) not in refusals:
                    raise
                # If a reply was lost, its retry is refused by our own file.
                return self.read(name) == content
            return True

    def upload(self, file: Path, name: str) -> None:
        """Copy a local file into the bucket."""
        with self._files() as files:
            files.put_file(str(file), f"{self._root}/{name}")

    def download(self, name: str, file: Path) -> bool:
        """Copy a file out of the bucket, and return whether it was there."""
        file.parent.mkdir(parents=True, exist_ok=True)
        with self._files() as files:
            try:
                files.get_file(f"{self._root}/{name}", str(file))
            except FileNotFoundError:
                return False
            return True

    def names(self, folder: str = "") -> list[str]:
        """Return the names of all the files under `folder`, relative to it."""
        prefix = f"{self._root}/{folder}".rstrip("/") + "/"
        with self._files() as files:
            return [
                name.removeprefix(prefix) for name in files.find(prefix) if not name.endswith("/")
            ]

    def remove(self, name: str) -> None:
        """Delete a file."""
        with self._files() as files:
            files.rm_file(f"{self._root}/{name}")

    @contextmanager
    def _files(self) -> Iterator[Any]:
        """Yield s3fs's file system, and turn its failures into StoreUnavailable."""
        try:
            from s3fs import S3FileSystem
        except ImportError:
            raise InvalidInput(
                f"{self.url} needs the s3 extra. Run `pip install 'suchlike[s3]'`."
            ) from None
        try:
            # fsspec keeps one of these for each process. The "standard" mode stops retrying after
            # many faults.
            retries = {"mode": "legacy", "total_max_attempts": self._attempts}
            files = S3FileSystem(use_listings_cache=False, config_kwargs={"retries": retries})
            files.retries = S3FS_ATTEMPTS
            yield files
        except Error:
            raise
        except Exception as problem:  # s3fs, botocore and aiohttp have no base class in common
            raise StoreUnavailable(
                f"Cannot use {self.url}: {str(problem).rstrip('.')}. {_advice(problem)}"
            ) from None


def _advice(problem: Exception) -> str:
    """Return what a message should tell the user to do about this failure."""
    from botocore import exceptions  # type: ignore[import-untyped, import-not-found, unused-ignore]
    from s3fs.core import S3_RETRYABLE_ERRORS

    status = _status(problem)
    is_busy = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    # Amazon sends this one as a 400.
    timed_out = _response(problem).get("Error", {}).get("Code") == "RequestTimeout"
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or is_busy or timed_out:
        return f"The S3 server answered {status} to every attempt. Try again later."
    if isinstance(problem, (exceptions.ConnectionError, *S3_RETRYABLE_ERRORS)):
        return "The S3 server does not answer. Check the network and AWS_ENDPOINT_URL, or try again later."
    return "Check that the bucket exists, and check AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."


def _status(problem: Exception) -> int:
    """Return the HTTP status behind an error, or 0."""
    return int(_response(problem).get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


def _response(problem: Exception) -> dict[str, Any]:
    """Return the server's reply behind an error. s3fs keeps botocore's error as the cause."""
    return getattr(problem.__cause__ or problem, "response", None) or {}
