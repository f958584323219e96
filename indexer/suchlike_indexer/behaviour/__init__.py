"""Learn from a log."""

from suchlike_engine.content.space import Content
from suchlike_engine.history import Histories
from suchlike_engine.parts import Array
from suchlike_engine.view import View


def learn_field_weights(content: Content, histories: Histories) -> dict[str, float]:
    """New weights, by block name, for the blocks that the log says enough about."""
    return {}


def learn(view: View) -> tuple[dict[str, Array], str]:
    """The behaviour parts, and what the index ranks by, in words."""
    return {}, "content"
