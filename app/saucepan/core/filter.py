"""The SAUCE filter (Zhang et al., arXiv 2610.08901)."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Protocol = Literal["debate", "dylan", "panel"]
Decay = Annotated[float, Meta(gt=0, lt=1)]
Variance = Annotated[float, Meta(ge=1e-9, le=1000)]
Mean = Annotated[float, Meta(ge=0, le=1)]


class Filter(Struct, frozen=True, forbid_unknown_fields=True):
    """The filter's four parameters."""

    lambda_: Decay = field(name="lambda")
    q: Variance
    mu0: Mean
    v0: Variance


PRESETS: dict[Protocol, Filter] = {
    "debate": Filter(lambda_=0.95, q=0.10, mu0=0.0, v0=0.25),
    "dylan": Filter(lambda_=0.70, q=0.001, mu0=0.0, v0=0.25),
}
# A panel is scored as one round of a debate.
PRESETS["panel"] = PRESETS["debate"]


class State(Struct, frozen=True, array_like=True):
    """The filter after `rounds` rounds."""

    mu: float
    v: float
    mu_sum: float = 0.0
    rounds: int = 0
    gain: float = 0.0

    @property
    def confidence(self) -> float:
        return self.mu_sum / self.rounds


def start(params: Filter) -> State:
    return State(params.mu0, params.v0)


def step(state: State, params: Filter, agreement: float, entropy: float) -> State:
    predicted_mu = params.lambda_ * state.mu
    predicted_v = params.lambda_**2 * state.v + params.q
    # q > 0 keeps the denominator positive, so the authors' epsilon of 1e-8 is not needed.
    gain = predicted_v / (predicted_v + entropy)
    mu = predicted_mu + gain * (agreement - predicted_mu)
    v = (1 - gain) * predicted_v
    return State(mu, v, state.mu_sum + mu, state.rounds + 1, gain)
