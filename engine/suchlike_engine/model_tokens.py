"""Text to the token ids that a text model reads."""

from pathlib import Path

from suchlike_engine.model_card import TOKENIZER_FILE, ModelCard


class Tokens:
    def __init__(self, folder: Path, card: ModelCard) -> None:
        from tokenizers import Tokenizer

        self._card = card
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(card.max_tokens)

    def of(self, text: str, prompt: str) -> list[int]:
        """No ids at all for a text that the model cannot read."""
        text = text[: self._card.max_tokens * 16].encode(errors="ignore").decode()
        encoding = self._tokenizer.encode(prompt + text)
        return list(encoding.ids) if any(token[-1].isalnum() for token in encoding.tokens) else []
