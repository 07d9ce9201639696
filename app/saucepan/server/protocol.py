"""uvicorn's httptools protocol, with what it lacks: a bound on headers, and bodies that follow an offer to upgrade.

uvicorn's h11 protocol has both, but it adds a quarter to a small round's time.
"""

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from saucepan.core.limits import MAX_HEADER_BYTES

# Below this, the middleware refuses large headers with a problem. Above it, reading stops and the reply is a 400.
MAX_PENDING_BYTES = 4 * MAX_HEADER_BYTES


class HttpProtocol(HttpToolsProtocol):
    # Received since the parser last finished a request's head or passed on a part of its body.
    _pending_bytes = 0

    def data_received(self, data: bytes) -> None:
        super().data_received(b"")  # Stops the keep-alive timer.
        self._pending_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            return self.send_400_response("The request is not valid HTTP/1.1.")
        if self._pending_bytes > MAX_PENDING_BYTES:
            self.send_400_response("The request's headers are too large.")

    def on_headers_complete(self) -> None:
        self._pending_bytes = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._pending_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _parse(self, data: bytes) -> None:
        """Parse, and decline any upgrade, such as the h2c that curl and Java's HttpClient offer.

        httptools takes all that follows such a request's head for the new protocol, its body included.
        So a new parser reads the request again without the offer.
        """
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                method, version = self.parser.get_method(), self.parser.get_http_version().encode()
                if method == b"CONNECT":
                    raise httptools.HttpParserError from None
                headers = [b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade"]
                head = b"%b %b HTTP/%b\r\n%b\r\n" % (method, self.url, version, b"".join(headers))
                data = head + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
