"""Exports a sentence-transformers model, with every layer after the transformer, as one ONNX file.

Run as `python -m suchlike_indexer.embedding.export SOURCE FOLDER [REVISION]`.
The last line of standard error says why it failed.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from suchlike_engine.embedding.model_card import NETWORK_FILE, ModelCard, Prompt
from suchlike_engine.embedding.text_model import TextModel
from suchlike_indexer.embedding.model_files import MOST_TOKENS, choose_prompts, write_beside_network

PROBES = [
    "Bread",
    "A Stranded ALIEN phones home, in 1982.",
    "Crème brûlée für zwei",
    "The sea was calm that day. " * 500,
]
LEAST_COSINE = 0.999


class Whole(torch.nn.Module):  # type: ignore[misc]
    """Takes no attention mask, since the engine never pads."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Any, pooling_mask: Any) -> Any:
        transformer, *later = self.model
        features = transformer(
            {"input_ids": input_ids, "attention_mask": torch.ones_like(input_ids)}
        )
        features["attention_mask"] = pooling_mask
        for module in later:
            features = module(features)
        return features["sentence_embedding"]


def export(source: str, folder: Path, revision: str | None = None) -> None:
    model = SentenceTransformer(source, device="cpu", revision=revision).float().eval()
    if not hasattr(model[0], "auto_model"):
        raise ValueError(
            f"its first module is a {type(model[0]).__name__}, and only a Transformer is supported"
        )
    model.max_seq_length = min(model.max_seq_length, MOST_TOKENS)
    model.truncate_dim = None
    query, document = choose_prompts(source, model.prompts, model.default_prompt_name)
    card = ModelCard(
        dimension=len(model.encode(PROBES[0])),
        max_tokens=model.max_seq_length,
        pooling="done",
        query=_prompt(model, query),
        document=_prompt(model, document),
    )
    _write_network(model, folder / NETWORK_FILE)
    write_beside_network(folder, model.tokenizer.backend_tokenizer.to_str().encode(), card)
    _verify(model, TextModel(folder), card)


def _prompt(model: Any, text: str) -> Prompt:
    if not text or all(getattr(module, "include_prompt", True) for module in model):
        return Prompt(text)
    ids = model.tokenizer(text)["input_ids"]
    return Prompt(text, unpooled=len(ids) - (ids[-1] in model.tokenizer.all_special_ids))


def _write_network(model: Any, file: Path) -> None:
    ids = torch.tensor([model.tokenizer(PROBES[1])["input_ids"]] * 2)
    shape = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    torch.onnx.export(
        Whole(model).eval(),
        (ids, torch.ones_like(ids)),
        file,
        input_names=["input_ids", "pooling_mask"],
        dynamic_shapes=(shape, shape),
        dynamo=True,
        verbose=False,
    )


def _verify(model: Any, exported: TextModel, card: ModelCard) -> None:
    """An export can go wrong in silence, so it must give the original's vectors before it is kept."""
    queries = np.stack([exported.encode_query(text) for text in PROBES])
    for vectors, prompt in ((exported.encode(PROBES), card.document), (queries, card.query)):
        expected = model.encode(PROBES, prompt=prompt.text, normalize_embeddings=True)
        cosines = (vectors * expected).sum(axis=1)[vectors.any(axis=1)]
        if not (len(cosines) and cosines.min() >= LEAST_COSINE):
            raise ValueError(
                f"its vectors differ from those of sentence-transformers: cosines {cosines.round(4)}"
            )


if __name__ == "__main__":
    try:
        export(sys.argv[1], Path(sys.argv[2]), *sys.argv[3:])
    except Exception as error:  # for the parent process to put into its message
        sys.exit(" ".join(str(error).split()) or type(error).__name__)
