"""The HTTP API and the explorer."""

from suchlike_service.app import create_app

__all__ = ["create_app"]
