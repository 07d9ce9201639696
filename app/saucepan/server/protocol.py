"""uvicorn's HTTP/1.1 protocol, with what it lacks: a bound on headers, and bodies that follow an offer to upgrade."""

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from saucepan.api import problems
from saucepan.api.middleware import new_request_id, reply_headers
from saucepan.core.limits import MAX_HEADER_BYTES
from saucepan.errors import RequestError


class HttpProtocol(HttpToolsProtocol):
    # Received since the parser last finished a request's head or passed on a part of its body.
    _pending_bytes = 0
    _head_too_large = False

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._pending_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            if not self._head_too_large:
                return self._refuse(RequestError("the request is not valid HTTP/1.1", code="malformed_http"))
        if self._head_too_large or self._pending_bytes > MAX_HEADER_BYTES:
            limit = f"{MAX_HEADER_BYTES >> 10} KiB"
            error = RequestError(f"the URL and headers are larger than the limit of {limit}", code="headers_too_large")
            error.status = 431
            self._refuse(error)

    def on_headers_complete(self) -> None:
        if self._pending_bytes > MAX_HEADER_BYTES and self._head_bytes() > MAX_HEADER_BYTES:
            self._head_too_large = True
            raise httptools.HttpParserError  # Stops the parser.
        self._pending_bytes = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._pending_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def shutdown(self) -> None:
        """uvicorn tells the application of a shutdown only after the last request, so long polls would delay it."""
        self.app_state["long_polls"].end_all()
        super().shutdown()

    def _head_bytes(self) -> int:
        return len(self.url) + sum(len(name) + len(value) + 4 for name, value in self.headers)

    def _parse(self, data: bytes) -> None:
        """Parse, and decline any upgrade, such as the h2c that curl and Java's HttpClient offer.

        httptools takes all that follows such a request's head for the new protocol, its body included.
        So a new parser reads the request again without the offer.
        """
        while True:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                method, version = self.parser.get_method(), self.parser.get_http_version().encode()
                if method == b"CONNECT":
                    raise httptools.HttpParserError from None
                headers = [b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade"]
                head = b"%b %b HTTP/%b\r\n%b\r\n" % (method, self.url, version, b"".join(headers))
                data = head + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
            else:
                return

    def _refuse(self, error: RequestError) -> None:
        self.logger.warning("refused a request: %s", error.detail)
        response = problems.respond(error)
        headers = [*response.raw_headers, *reply_headers(new_request_id()), (b"connection", b"close")]
        lines = b"".join(b"%b: %b\r\n" % header for header in headers)
        self.transport.write(b"%b%b\r\n%b" % (STATUS_LINE[error.status], lines, bytes(response.body)))
        self.transport.close()
