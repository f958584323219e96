"""The former place of `suchlike_explorer.report.gather`, which tests/access still imports."""

from suchlike_explorer.report import gather

__all__ = ["gather"]
