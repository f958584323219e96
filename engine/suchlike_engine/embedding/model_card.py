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
    """What a model was trained to have in front of a query or a document."""

    text: str = ""
    unpooled: int = 0  # how many leading tokens the pooling leaves out


class ModelCard(msgspec.Struct, kw_only=True):
    """How to run a prepared model. It is stored beside the network."""

    dimension: int  # of an embedding
    max_tokens: int  # a text is cut after this many
    pooling: Pooling = "mean"
    bfloat16: bool = False  # known to keep its neighbours at that precision
    query: Prompt = Prompt()
    document: Prompt = Prompt()
    fingerprint: str = ""  # a hash of the files, by which stored vectors are matched to the model

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the card in a model's folder."""
        try:
            return msgspec.json.decode((folder / CARD_FILE).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError) as error:
            raise unreadable(folder, error) from error

    def write(self, folder: Path) -> None:
        """Write the card to a model's folder."""
        (folder / CARD_FILE).write_bytes(msgspec.json.encode(self))


def unreadable(folder: Path, error: Exception) -> ModelUnavailable:
    """Return the error for a model whose files are missing or damaged."""
    return ModelUnavailable(
        f"The text model in {folder} cannot be loaded ({error}). Delete it and build again."
    )
