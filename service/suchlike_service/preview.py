"""The route that tries a scenario or synonyms before they are saved."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from suchlike_schemas.results import Results
from suchlike_schemas.scenarios import Scenario
from suchlike_service.messages import BatchEntry
from suchlike_service.route import Call, Route


class Preview(BatchEntry):
    """One query, as in a batch, with the unsaved scenario and synonyms to answer it under."""

    scenario: Annotated[Scenario, Meta(description="The scenario to try")] = field(
        default_factory=Scenario
    )
    synonyms: Annotated[
        list[list[str]] | None, Meta(description="Groups to use in place of the saved ones")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.query.scenario is not None or self.query.token is not None:
            raise ValueError(
                "The query of a preview takes no scenario or token. "
                "Put the scenario's options beside it, and give a user"
            )


class PreviewAnswers(Struct):
    """The results of each variant in turn, or the only results. None has a `list_id`."""

    answers: list[Results]


def _preview(call: Call, asked: Preview) -> PreviewAnswers:
    by_variant = call.index.preview(asked.query, asked.scenario, asked.synonyms)
    answers = []
    for variant, encoded in by_variant.items():
        results = msgspec.json.decode(encoded, type=Results)
        results.variant = variant
        answers.append(results)
    return PreviewAnswers(answers)


PREVIEW_ROUTE = Route(
    "POST",
    "/v1/preview",
    "secret",
    _preview,
    Preview,
    PreviewAnswers,
    "Try a scenario or synonyms, saving nothing and counting no list",
)
