"""Why a reply ended. Providers keep adding reasons, so any that is not listed as normal counts as cut short."""

import re

from saucepan.core.warnings import Code

# A warning's code, and its detail.
Failure = tuple[Code, str]

# The reason that we give a stream whose last chunks are missing.
UNFINISHED = "the stream has no last chunk"

_NORMAL_REASONS = (
    *("stop", "stop_sequence", "end_turn", "complete", "completed", "eos", "eos_token", "end_of_text", "word"),
    *("finish", "finished", "stop_criteria_met"),
    *("tool_call", "tool_calls", "tool_use", "function_call", "function_calls"),
)
# xAI adds a prefix. LangChain repeats the reason when it adds up two chunks that both have one.
_NORMAL = re.compile(rf"(?:reason_)?({'|'.join(_NORMAL_REASONS)})\1*")
# What the chunks before a stream's last have, where the field cannot be null.
_NOT_YET = ("", "none", "null", "reason_invalid", "finish_reason_unspecified")
_FILTERED = re.compile(
    "filter|refus|safety|block|prohibit|recitation|guardrail|armor|spii|toxic|sensitive|moderat|policy"
    "|^language$|^escalation$|^pup_"
)
_FAILED = re.compile("error|fail|malformed|unexpected|too_many|missing|insufficient|other$")


def normalise(reason: object) -> str | None:
    """Return a provider's reason in lower case, or None if it gives none."""
    if isinstance(reason, dict):
        reason = reason.get("type") or reason.get("reason")
    if not isinstance(reason, str):
        return None
    name = reason[:100].lower().removeprefix("finishreason.")
    return None if name in _NOT_YET else name


def is_normal(reason: str | None) -> bool:
    return reason is None or _NORMAL.fullmatch(reason) is not None


def failure(reason: str | None) -> Failure | None:
    """Return the warning for a reply that was filtered or failed."""
    if reason is None or is_normal(reason):
        return None
    if _FILTERED.search(reason):
        return "refusal", ""
    return ("provider_error", f"the reply ended with {reason}") if _FAILED.search(reason) else None
