"""Warnings. A session stores each as a code and a detail; the sentence is made when it is shown."""

from typing import Literal

from msgspec import Struct

# The warnings that come from reading one agent's reply.
AgentCode = Literal[
    "agent_error",
    "provider_error",
    "refusal",
    "empty_completion",
    "truncated",
    "no_answer",
    "no_logprobs",
    "surprisal",
    "low_coverage",
    "odd_logprobs",
]
Code = Literal[
    AgentCode,
    "mixed_top_k",
    "assumed_entropy",
    "team_grew",
    "math_timeout",
    "matcher_failed",
    "uncalibrated",
    "uncertified",
    "degraded",
    "duplicate_response",
    # Only stored rounds have this one. The gate's check `guessed` has taken its place.
    "guessed_answer",
    "missing_agents",
    "promise_broken",
]

_MESSAGES: dict[Code, str] = {
    "agent_error": "The agent failed ({}), so it abstains.",
    "provider_error": "The provider sent an error ({}), so the agent abstains.",
    "refusal": "The model refused, so the agent abstains.",
    "empty_completion": "The completion has no text and no tool call, so the agent abstains.",
    "truncated": 'The completion did not end normally ({}), so it votes only by a cue such as "The answer is …", '
    "and as a guess. If it ran out of tokens, raise max_tokens.",
    "no_answer": 'No answer of kind {} was found, so the agent abstains. Ask for "The answer is …" '
    "as a last line, or send an `answer` of that kind.",
    "no_logprobs": "No usable logprobs came, so the agent is left out of the round's entropy. Request "
    "logprobs with top_logprobs=20, or send `entropy` (null if none is expected). LiteLLM's "
    "stream_chunk_builder drops logprobs, so send the list of chunks instead.",
    "surprisal": "Only the sampled tokens' logprobs came, so their surprisal stands in for entropy. "
    "Request top_logprobs=20.",
    "low_coverage": "The logprobs cover far less than the text ({}), so the entropy may mislead. Send "
    "every chunk of a stream, and turn speculative decoding off.",
    "odd_logprobs": "The entropy may mislead: the logprobs {}.",
    "mixed_top_k": "The agents list different numbers of alternatives ({}), so their entropies are not "
    "comparable. Set `top_k` to the smallest.",
    "assumed_entropy": "No agent had an entropy, so the round uses assumed_entropy ({}), and confidence "
    "reflects agreement alone.",
    "team_grew": "The team grew from {} agents; earlier rounds keep the size they had. Set `team_size` if it is known.",
    "math_timeout": "Comparing the answers symbolically ran out of time, so those not yet matched count as different.",
    "matcher_failed": "The matcher's model did not compare every pair of answers, so those count as different in "
    "this round, and are tried again in the next. Its log line gives the cause.",
    "uncalibrated": "The calibration does not fit this session: {}. `probability` is null; calibrate on "
    "traffic like this.",
    "uncertified": "This session overrides {}, so the profile's certificate does not cover it.",
    "degraded": "The service did not answer, so this verdict was computed locally: {}.",
    "guessed_answer": "The leading answer was guessed from longer text, so it may not be what the agents meant. Set "
    '`answer_options`, `answer_pattern` or `answer_kind: json`, or ask for "The answer is …" as a last line.',
    "duplicate_response": "The response has the same id and content as that of agent {}, so it is taken for a "
    "cache's copy, and abstains. Turn the cache off for these calls, or give each agent a `seed` of its own.",
    "missing_agents": "The round closed with {} missing. Missing agents abstain.",
    "promise_broken": "The profile's certificate has been withdrawn, so it does not cover this session. The profile's "
    "promise says why, and how to get a new one.",
}
_MESSAGES_WITHOUT_DETAIL: dict[Code, str] = {
    "truncated": "The completion ran out of tokens, so an answer found in it may be only a step. Raise max_tokens.",
    "uncertified": "The profile has a target_error, but this session's version has no certificate in force. "
    "The profile's promise says how to get one.",
}


class RoundWarning(Struct, frozen=True, array_like=True):
    code: Code
    agent: str | None = None
    detail: str = ""

    @property
    def message(self) -> str:
        if not self.detail and self.code in _MESSAGES_WITHOUT_DETAIL:
            return _MESSAGES_WITHOUT_DETAIL[self.code]
        return _MESSAGES[self.code].format(self.detail)
