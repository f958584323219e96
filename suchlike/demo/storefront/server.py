"""Serve the storefront from a thread, beside the suchlike service."""

import threading
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import WSGIApplication

from suchlike_schemas.errors import InvalidInput

# Anyone can log in as any customer, so the storefront is for this machine alone.
_HOST = "127.0.0.1"


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Log nothing, where a line for each picture would bury the demo's addresses."""


class StorefrontServer(ThreadingMixIn, WSGIServer):
    """Takes its port at once, so that one in use is reported before the index is built."""

    daemon_threads = True
    # A page asks for a dozen pictures at once, and the default is 5.
    request_queue_size = 64

    def __init__(self, port: int) -> None:
        try:
            super().__init__((_HOST, port), _QuietHandler)
        except OSError as problem:
            raise InvalidInput(
                f"The storefront cannot listen on port {port}: {problem.strerror}. "
                "Choose another with --shop-port."
            ) from None

    @property
    def address(self) -> str:
        return f"http://{_HOST}:{self.server_port}"

    def start(self, app: WSGIApplication) -> None:
        """Serve until the process ends."""
        self.set_app(app)
        threading.Thread(target=self.serve_forever, daemon=True).start()
