"""The peer, which anyone would write: Flask, IndexFlatIP and SentenceTransformer.encode."""

import csv
import os
from pathlib import Path

import faiss
import numpy as np
from flask import Flask, request
from sentence_transformers import SentenceTransformer

vectors = np.load(os.environ["PLAIN_VECTORS"])
with Path(os.environ["PLAIN_CATALOG"]).open(encoding="utf-8") as file:
    items = list(csv.DictReader(file))
rows = {item["id"]: row for row, item in enumerate(items)}
index = faiss.IndexFlatIP(vectors.shape[1])
index.add(vectors)
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
app = Flask(__name__)


def nearest(vector: np.ndarray, seen: list[int]) -> dict:
    """Return the k items nearest to a vector, without the rows in `seen`."""
    k = request.args.get("k", 10, int)
    scores, found = index.search(vector[None], k + len(seen))
    pairs = zip(scores[0].tolist(), found[0].tolist(), strict=True)
    results = [{"score": score, "item": items[row]} for score, row in pairs if row not in seen]
    return {"results": results[:k]}


@app.get("/healthz")
def health() -> dict:
    return {}


@app.get("/v1/similar")
def similar() -> dict:
    row = rows[request.args["item"]]
    excluded = [rows[item] for item in request.args.getlist("exclude")]
    return nearest(vectors[row], [row, *excluded])


@app.get("/v1/recommend")
def recommend() -> dict:
    seen = [rows[item] for item in request.args.getlist("likes")]
    profile = vectors[seen].mean(axis=0)
    return nearest(profile / np.linalg.norm(profile), seen)


@app.get("/v1/search")
def search() -> dict:
    return nearest(model.encode(request.args["q"], normalize_embeddings=True), [])
