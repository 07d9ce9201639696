"""The one exception tree, raised alike by `Tracker`, the service and the clients."""

from typing import Any

from saucepan.verdict import Verdict


class SaucepanError(Exception):
    """Anything that Saucepan raises on purpose. `pointer` is the JSON pointer of the field at fault."""

    status = 500
    code = "internal_error"

    def __init__(self, detail: str, *, code: str | None = None, pointer: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.pointer = pointer
        if code is not None:
            self.code = code


class Unavailable(SaucepanError):
    """The service or its store cannot answer now. Sending the same request again is safe."""

    status = 503
    code = "store_unavailable"


class WaitTimeout(SaucepanError, TimeoutError):
    """The round did not close while a client waited for it. Waiting again is safe."""

    code = "wait_timeout"


class RequestError(SaucepanError):
    """The request is at fault, and nothing was changed."""

    status = 400
    code = "bad_request"


class Unauthorized(RequestError):
    status = 401
    code = "unauthorized"


class Forbidden(RequestError):
    status = 403
    code = "forbidden"


class NotFound(RequestError):
    status = 404
    code = "not_found"


class TooSlow(RequestError):
    status = 408
    code = "body_timeout"


class Conflict(RequestError):
    """The round does not follow from what is stored: do not renumber it to get around this."""

    status = 409
    code = "round_conflict"

    def __init__(self, detail: str, *, expected_round: int = 1, verdict: Verdict | None = None, **where: Any) -> None:
        super().__init__(detail, **where)
        self.expected_round = expected_round
        self.verdict = verdict


class Gone(RequestError):
    """The events after this cursor are no longer all kept."""

    status = 410
    code = "cursor_expired"


class PreconditionFailed(RequestError):
    """The session has changed since the caller read the ETag that it sent in `If-Match`."""

    status = 412
    code = "precondition_failed"


class TooManyRequests(RequestError):
    """The tenant is over one of its limits. The same request may be sent again after `retry_after` seconds."""

    status = 429
    code = "rate_limited"

    def __init__(self, detail: str, *, retry_after: float = 1.0, **where: Any) -> None:
        super().__init__(detail, **where)
        self.retry_after = retry_after


class TooLarge(RequestError):
    status = 413
    code = "body_too_large"


class UnsupportedMedia(RequestError):
    status = 415
    code = "unsupported_media_type"


class Invalid(RequestError, ValueError):
    status = 422
    code = "invalid"


def invalid(path: str, complaint: str, *, code: str | None = None) -> Invalid:
    """An error about one field, whose `path` is spelt like `agents[2].response`."""
    pointer = "/" + path.replace("[", "/").replace("]", "").replace(".", "/")
    return Invalid(f"{path} {complaint}", code=code, pointer=pointer)
