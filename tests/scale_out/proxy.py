"""A proxy on 127.0.0.1 before the tests' S3 server, which spoils the requests it is told to."""

import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOSE_REPLY = "lose the reply"
HANG = "never answer"
TOO_SLOW = "Amazon's RequestTimeout"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        fault = self.server.fault(self.command, self.path)
        self.close_connection = True
        if fault == HANG:
            self.rfile.read()  # until the client gives up
        elif fault == TOO_SLOW:
            self.fail(
                400,
                b"<Error><Code>RequestTimeout</Code><Message>The socket was idle.</Message></Error>",
            )
        elif isinstance(fault, int):
            self.fail(fault, b"<html><body>Oops</body></html>")
        else:
            with closing(HTTPConnection("127.0.0.1", self.server.target)) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                reply = upstream.getresponse()
                content = reply.read()
            if fault != LOSE_REPLY:
                self.answer(reply.status, reply.getheaders(), content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def fail(self, status, content):
        self.answer(
            status, [("Content-Length", len(content))], b"" if self.command == "HEAD" else content
        )

    def answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in [*headers, ("Connection", "close")]:
            if name != "Transfer-Encoding":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def proxy_to(port):
    """Spoils requests as its `fault` says.

    That is a function from a method and a path to a status, one of the faults above, or None.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.target = port
        server.requests = []
        server.fault = lambda method, path: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
