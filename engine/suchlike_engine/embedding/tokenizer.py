"""Text to the token ids that a text model reads."""

from pathlib import Path

from suchlike_engine.embedding.model_card import TOKENIZER_FILE, ModelCard

# Prose has about five. Cutting first keeps the cost of a huge text that of a long one.
MOST_CHARACTERS_PER_TOKEN = 20


class Tokens:
    def __init__(self, folder: Path, card: ModelCard) -> None:
        from tokenizers import Tokenizer

        self._longest = card.max_tokens * MOST_CHARACTERS_PER_TOKEN
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokenizer = (
            tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        )  # 1.x, or 0.x

    def of(self, text: str, prompt: str) -> list[int]:
        """No ids at all unless the model knows a letter or digit of the text: such texts would all look alike."""
        text = text.strip()[: self._longest]
        text = text.encode(errors="ignore").decode()  # the tokenizer raises on a lone surrogate
        ids = self._ids(text)
        if not any(map(str.isalnum, self._tokenizer.decode(ids, skip_special_tokens=True))):
            return []
        return self._ids(prompt + text) if prompt else ids

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)
