"""Turn text into the token ids that a text model reads."""

from pathlib import Path

from suchlike_engine.embedding.model_card import TOKENIZER_FILE, ModelCard

# A text is cut at this many characters for each token that the model reads, so that a huge text
# costs no more than a long one. Prose has about five.
_MAX_CHARACTERS_PER_TOKEN = 20
# So many tokens nearly always show that a text can be read, which spares decoding the rest.
_FIRST_TOKENS = 4


class ModelTokenizer:
    """The Hugging Face tokenizer of a prepared model."""

    def __init__(self, folder: Path, card: ModelCard) -> None:
        from tokenizers import Tokenizer

        self._max_characters = card.max_tokens * _MAX_CHARACTERS_PER_TOKEN
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        if hasattr(self._tokenizer, "compile"):  # from version 1.0
            self._tokenizer = self._tokenizer.compile()
        self._special_tokens = len(self._encode(""))

    def token_ids(self, text: str, prompt: str) -> list[int]:
        """Return the ids of the prompt and the text.

        There are none if the model knows no letter or digit of the text, since all such texts
        would look alike.
        """
        text = text.strip()[: self._max_characters]
        text = text.encode(errors="ignore").decode()  # the tokenizer raises on a lone surrogate
        ids = self._encode(text)
        if not (self._has_letters(ids[:_FIRST_TOKENS]) or self._has_letters(ids)):
            return []
        return self._encode(prompt + text) if prompt else ids

    def count_pieces(self, word: str) -> int:
        """Return how many tokens a word is, or 0 if the model cannot read it."""
        return max(0, len(self.token_ids(word, "")) - self._special_tokens)

    def _has_letters(self, ids: list[int]) -> bool:
        return any(map(str.isalnum, self._tokenizer.decode(ids, skip_special_tokens=True)))

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)
