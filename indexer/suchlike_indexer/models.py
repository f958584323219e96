"""Fetches a text model and prepares it, once, as a folder that the engine can run."""

import os
import shutil
import tempfile
from pathlib import Path

from suchlike_engine.model_card import NETWORK_FILE, TOKENIZER_FILE, ModelCard
from suchlike_schemas.errors import ModelUnavailable, shown

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def prepare_model(name_or_folder: str) -> Path:
    if name_or_folder not in (DEFAULT_MODEL, "all-MiniLM-L6-v2"):
        raise ModelUnavailable(f"The model {shown(name_or_folder)} is not available. Use {DEFAULT_MODEL}.")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "suchlike" / "models"
    folder = cache / "all-MiniLM-L6-v2-0"
    if not folder.exists():
        from huggingface_hub import hf_hub_download

        cache.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(dir=cache))
        for remote, local in (("onnx/model.onnx", NETWORK_FILE), ("tokenizer.json", TOKENIZER_FILE)):
            shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", remote), staging / local)
        ModelCard(dimension=384, max_tokens=256, fingerprint="minilm-0").write(staging)
        staging.rename(folder)
    return folder
