"""The benchmark's figures, and the ratios that they must reach."""

import json
from dataclasses import asdict, dataclass
from pkgutil import resolve_name

from scripts.benchmark.inputs import BenchmarkInputs


@dataclass(frozen=True)
class Figure:
    """One measurement, perhaps beside a peer's."""

    work: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float | None = None
    ratio: float | None = None
    # The bounds apply to the ratio or, where there is none, to our own figure.
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    def verdict(self) -> str:
        """Return the bound and whether it is met, or nothing if there is no bound."""
        value = self.ours if self.ratio is None else self.ratio
        if self.at_least is not None:
            bound = f"at least {self.at_least:g}"
            is_met = value >= self.at_least
        elif self.at_most is not None:
            bound = f"at most {self.at_most:g}"
            is_met = value <= self.at_most
        else:
            return ""
        return f"must be {bound}: {'met' if is_met else 'MISSED'}"

    def line(self) -> str:
        """Return the figure as a line of a table."""
        cells = [f"{self.work:<52}", f"{_rounded(self.ours):>8} {self.unit:<3}"]
        if self.theirs is not None:
            cells.append(f"{self.peer:>12} {_rounded(self.theirs):>7}")
        if self.ratio is not None:
            cells.append(f"{self.ratio:6.2f}x")
        cells += [self.verdict(), self.note]
        return "  ".join(filter(None, cells)).rstrip()


def record(function: str, part: str, inputs: BenchmarkInputs, size: int) -> None:
    """Run the named function of a part, and print and save each figure as it comes."""
    for figure in resolve_name(function)(inputs, size):
        print(figure.line(), flush=True)
        with (inputs.work / "figures.jsonl").open("a", encoding="utf-8") as lines:
            print(json.dumps({"part": part, "items": size} | asdict(figure)), file=lines)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
