"""The files of a prepared text model, and what it says about itself."""

from pathlib import Path
from typing import Literal, Self

import msgspec

from suchlike_schemas.errors import ModelUnavailable

CARD_FILE = "model.json"
NETWORK_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"  # set to cut at `max_tokens`, and not to pad

# How the network's output becomes one vector a text. With "done", the network does that itself.
Pooling = Literal["mean", "cls", "done"]


class Prompt(msgspec.Struct, frozen=True):
    text: str = ""
    unpooled: int = 0  # how many leading tokens the pooling leaves out


class ModelCard(msgspec.Struct, kw_only=True):
    dimension: int
    max_tokens: int
    pooling: Pooling = "mean"
    bfloat16: bool = False  # known to keep its neighbours at that precision
    query: Prompt = Prompt()
    document: Prompt = Prompt()
    fingerprint: str = ""

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return msgspec.json.decode((folder / CARD_FILE).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError) as error:
            raise unreadable(folder, error) from error

    def write(self, folder: Path) -> None:
        (folder / CARD_FILE).write_bytes(msgspec.json.encode(self))


def unreadable(folder: Path, error: Exception) -> ModelUnavailable:
    return ModelUnavailable(
        f"The text model in {folder} cannot be loaded ({error}). Delete it and build again."
    )
