"""The response that routes return their values in."""

import msgspec
from fastapi.responses import JSONResponse

_encoder = msgspec.json.Encoder()


class StructResponse(JSONResponse):
    """JSON encoded by msgspec, whose structs FastAPI's own encoder does not know."""

    def render(self, content: object) -> bytes:
        return _encoder.encode(content)
