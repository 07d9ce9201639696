"""Computing a completion's mean token entropy from its logprobs."""

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from saucepan.providers.tokens import Logprob, Tokens
from saucepan.verdict import EntropySource

# OpenAI and vLLM write -9999 for "not measured". Nothing that high is a logprob, or even a logit.
UNMEASURED = -9999.0
# A sampled token's logprob can pass 0 by rounding. Well above it, the server is reporting logits.
ROUNDING = 1e-3
# A model can be sure of a few tokens. If it is this sure of this many, a sampler has cut the distributions.
COLLAPSED_ENTROPY = 1e-5
COLLAPSED_TOKENS = 30

_MANY = 500
_FLOAT_MARKER = 0xCB
_PACKED_FLOAT = np.dtype([("marker", "u1"), ("value", ">f8")])


class Measure(Struct, frozen=True):
    """`widths` are the fewest and the most alternatives that were listed for a token. `oddity` is what looks wrong."""

    entropy: float | None = None
    source: EntropySource | None = None
    tokens: int = 0
    mean_logprob: float | None = None
    widths: tuple[int, int] | None = None
    oddity: str | None = None
    are_logits: bool = False


def measure(tokens: Tokens, top_k: int | None) -> Measure:
    sampled = _array(tokens.sampled)
    sampled = sampled[_usable(sampled)]
    measured = len(sampled) > 0 and sampled.max() <= ROUNDING
    are_logits = len(sampled) > 0 and not measured
    mean_logprob = float(np.minimum(sampled, 0).mean()) if measured else None

    values, listed = _array(tokens.alternatives), np.array(tokens.widths, dtype=np.intp)
    widths = listed = listed[listed > 0]
    if not (usable := _usable(values)).all():
        widths = np.add.reduceat(usable, _starts(listed), dtype=np.intp)
        values, widths = values[usable], widths[widths > 0]
    if len(widths) and widths.max() >= 2:
        if top_k is not None and widths.max() > top_k:
            values, widths = _likeliest(values, widths, top_k)
        listed = np.minimum(listed, top_k or len(usable))
        span = (int(listed.min()), int(listed.max()))
        entropy = _mean_entropy(values, widths)
        oddity = _oddity(values, len(widths), entropy)
        return Measure(entropy, "top_k", len(widths), mean_logprob, span, oddity, are_logits)
    if mean_logprob:
        return Measure(-mean_logprob, "surprisal", len(sampled), mean_logprob)
    return Measure(are_logits=are_logits)


def _oddity(values: NDArray[np.float64], tokens: int, entropy: float) -> str | None:
    if values.min() >= 0 and ROUNDING < values.max() <= 1:
        return "all lie between 0 and 1, like probabilities; send their logarithms"
    if tokens >= COLLAPSED_TOKENS and entropy < COLLAPSED_ENTROPY:
        return "show no doubt on any token, as when they are taken after sampling; remove top_p, and raise temperature"
    return None


def _array(values: list[Logprob]) -> NDArray[np.float64]:
    # MessagePack writes a float as a marker and its eight bytes. That is five times as fast as NumPy's conversion.
    if len(values) >= _MANY:
        packed, size = msgspec.msgpack.encode(values), len(values) * _PACKED_FLOAT.itemsize
        if (header := 3 if len(values) < 2**16 else 5) + size == len(packed):
            floats = np.frombuffer(packed, _PACKED_FLOAT, offset=header)
            if (floats["marker"] == _FLOAT_MARKER).all():
                return floats["value"].astype(np.float64)
    return np.fromiter(values, np.float64, len(values))  # None becomes NaN


def _usable(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.abs(values) < -UNMEASURED


def _starts(widths: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.cumsum(widths) - widths


def _likeliest(
    values: NDArray[np.float64], widths: NDArray[np.intp], k: int
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return each row's k largest values. Rows are sorted here because vLLM lists the sampled token first."""
    if widths.min() == widths.max():
        return np.sort(values.reshape(len(widths), -1))[:, -k:].ravel(), np.full_like(widths, k)
    order = np.lexsort((-values, np.repeat(np.arange(len(widths)), widths)))
    rank = np.arange(len(values)) - np.repeat(_starts(widths), widths)
    return values[order][rank < k], np.minimum(widths, k)


def _mean_entropy(values: NDArray[np.float64], widths: NDArray[np.intp]) -> float:
    # With x = logprob − the row's largest and Z = Σ eˣ, the entropy −Σ p ln p is ln Z − Σ x eˣ / Z.
    starts = _starts(widths)
    x = values - np.repeat(np.maximum.reduceat(values, starts), widths)
    weights = np.exp(x)
    z = np.add.reduceat(weights, starts)
    return float(np.mean(np.log(z) - np.add.reduceat(x * weights, starts) / z))
