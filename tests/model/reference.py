"""Vectors by sentence-transformers itself.

It is a program, so that torch stays out of the process that has FAISS. It reads texts from
FOLDER/texts.json, and writes a tiny model to FOLDER/tiny and vectors to FOLDER/vectors.npz.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.base.modules import Dense, Transformer
from sentence_transformers.sentence_transformer.modules import Pooling
from transformers import BertConfig, BertModel


def tiny_model(tokenizer, folder):
    """Random weights, two poolings that skip the prompt, and a dense layer."""
    torch.manual_seed(0)
    config = BertConfig(
        hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64
    )
    BertModel(config).save_pretrained(folder / "bert")
    tokenizer.save_pretrained(folder / "bert")
    modules = [
        Transformer(str(folder / "bert"), max_seq_length=48),
        Pooling(32, ("mean", "max"), include_prompt=False),
        Dense(64, 24),
    ]
    model = SentenceTransformer(
        modules=modules, prompts={"query": "look for: ", "document": "item: "}, device="cpu"
    )
    model.save(str(folder / "tiny"), create_model_card=False)
    return model


def main(folder):
    texts = json.loads((folder / "texts.json").read_text())
    default, e5 = map(
        SentenceTransformer, ["sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2"]
    )
    tiny = tiny_model(default.tokenizer, folder)
    np.savez(
        folder / "vectors.npz",
        default=[default.encode(texts), default.encode(texts)],
        e5=[e5.encode([f"{prefix}: {text}" for text in texts]) for prefix in ("passage", "query")],
        tiny=[tiny.encode_document(texts), tiny.encode_query(texts)],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
