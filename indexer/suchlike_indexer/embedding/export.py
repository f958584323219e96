"""Export a sentence-transformers model, with every layer after the transformer, as one ONNX file.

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
from suchlike_indexer.embedding.model_files import MAX_TOKENS, choose_prompts, write_beside_network

# Texts on which the export must agree with the original, to at least this cosine.
PROBES = [
    "Bread",
    "A Stranded ALIEN phones home, in 1982.",
    "Crème brûlée für zwei",
    "The sea was calm that day. " * 500,
]
MIN_COSINE = 0.999


class WholeModel(torch.nn.Module):  # type: ignore[misc]
    """The transformer and every layer after it. Nothing is padded, so attention has no mask."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Any, pooling_mask: Any) -> Any:
        """Map two inputs that are (texts, tokens) to (texts, dimension)."""
        transformer, *later = self.model
        features = transformer(
            {"input_ids": input_ids, "attention_mask": torch.ones_like(input_ids)}
        )
        # Pooling reads this mask, which is how it leaves out a prompt.
        features["attention_mask"] = pooling_mask
        for module in later:
            features = module(features)
        return features["sentence_embedding"]


def export(source: str, folder: Path, revision: str | None = None) -> None:
    """Write a model's network, tokenizer and card to a folder, and check them."""
    model = SentenceTransformer(source, device="cpu", revision=revision).float().eval()
    if not hasattr(model[0], "auto_model"):
        raise ValueError(
            f"its first module is a {type(model[0]).__name__}, and only a Transformer is supported"
        )
    model.max_seq_length = min(model.max_seq_length, MAX_TOKENS)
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
    """Return a prompt with the number of tokens that the model's pooling leaves out."""
    if not text or all(getattr(module, "include_prompt", True) for module in model):
        return Prompt(text)
    ids = model.tokenizer(text)["input_ids"]
    if ids[-1] in model.tokenizer.all_special_ids:  # it closes the text, not the prompt
        ids = ids[:-1]
    return Prompt(text, unpooled=len(ids))


def _write_network(model: Any, file: Path) -> None:
    # The example has two texts, since torch would fix a dimension of size 1.
    ids = torch.tensor([model.tokenizer(PROBES[1])["input_ids"]] * 2)
    shape = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    torch.onnx.export(
        WholeModel(model).eval(),
        (ids, torch.ones_like(ids)),
        file,
        input_names=["input_ids", "pooling_mask"],
        dynamic_shapes=(shape, shape),
        dynamo=True,
        verbose=False,
    )


def _verify(model: Any, exported: TextModel, card: ModelCard) -> None:
    """Raise unless the export gives the original's vectors. An export can go wrong in silence."""
    queries = np.stack([exported.encode_query(text) for text in PROBES])
    for vectors, prompt in ((exported.encode(PROBES), card.document), (queries, card.query)):
        expected = model.encode(PROBES, prompt=prompt.text, normalize_embeddings=True)
        cosines = (vectors * expected).sum(axis=1)[vectors.any(axis=1)]
        if not (len(cosines) and cosines.min() >= MIN_COSINE):
            raise ValueError(
                f"its vectors differ from those of sentence-transformers: cosines {cosines.round(4)}"
            )


if __name__ == "__main__":
    try:
        source, folder, *revision = sys.argv[1:]
        export(source, Path(folder), *revision)
    except Exception as error:  # for the parent process to put into its message
        sys.exit(" ".join(str(error).split()) or type(error).__name__)
