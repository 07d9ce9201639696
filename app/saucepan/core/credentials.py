"""Removing credentials from error messages. The TypeScript client has the same rules, in `credentials.ts`."""

import re

MAX_ERROR_CHARS = 200
REDACTED = "[redacted]"

# Each pattern matches a credential, after a first group that is kept.
_CREDENTIALS = [
    re.compile(pattern)
    for pattern in (
        # The user and password of a URL, also with no scheme, or cut off before its @.
        r"(://)(?:[^\s/:]*:\S+(?=@)|[^\s/]+(?=@)|[^\s/:@\[]+:(?!\d*(?:[^\w%]|$))[^\s/@]+$)",
        r"(^|[\s\"'(=])[\w.-]+:[^\s/\"']+(?=@[\w\[])",
        # Every value in a URL's query, since keys and signatures have many names there.
        r"([?&][\w.%-]+=)[^\s&\"'<>)]+",
        # The value of an Authorization header.
        r"(?i)(authorization[\\\"']*\s?[:=,]\s?b?[\\\"']+|authorization\s?[:=]\s?)(?:[a-z-]+ )?[^\s\\\"']+",
        r"(?i)(\bbearer(?:\s|%20))(?!(?:token|auth[a-z]*|scheme)\b)[^\s\\\"',]+",
        r"(\bBasic )(?![A-Z]?[a-z]+\b)[A-Za-z0-9+/]{8,}=*",
        # A value that is named as a secret. After "key: " or "token: ", two plain words are a sentence.
        r"(?i)((?:password|passwd|pwd|secret|cookie|[_-]key|apikey|[_-]token)[\\\"']*\s?[:=]\s?b?\\?[\"'])[^\\\"']+",
        r"(?i)((?:password|passwd|pwd|secret|cookie)(?: provided)?\s?[:=]\s?)[^\s\\\"']+",
        r"(?i)((?:key|token|credentials?|signature)(?:(?: provided| is)?[\\\"']*: ?(?![a-z]{1,15},? [a-z])|=)[\\\"']*)"
        r"[^\s\\\"',;&)]{6,}(?<![.:])",
        r"(?i)(\b(?:key|token|password|secret) (?:is )?[\"'`(\[]?)(?=[\w.+/=*-]*\d)[\w.+/=*-]{8,}(?<!\.)",
        r"(?i)(\bapi[ _-]?key (?:is )?[\"'`])[^\s\"'`]+",
        # Keys with a well-known prefix, which providers also print half masked.
        r"(^|[^\w-])(?:(?:[sprc]k|gsk|csk|hf|r8|xai|pplx|nvapi|gh[pousr]|github_pat|xox[a-z])[_-]|AIza|A[KS]IA|eyJ|ya29\.)"
        r"(?![a-z]+_[a-z_]+\b)[\w*.+/=-]{3,}(?<!\.)",
        # Any other long random string, except a request's id, which the provider's support asks for.
        r"(^|[^A-Za-z0-9+/])(?=[a-z0-9+/]*[A-Z])(?=[A-Za-z+/]*\d)[A-Za-z0-9+/]{40,}=*",
        r"(^|[^\w+=-])(?!req_)(?=[\w+=-]*?(?=[A-Za-z]{0,9}\d)(?=\d{0,9}[A-Za-z])[A-Za-z0-9]{10})[\w+=-]{20,}",
    )
]


def safe_error(message: str) -> str:
    """Return the start of an error message, without its credentials."""
    # The message is cut last, because half of a credential may not be recognised.
    message = message[: 3 * MAX_ERROR_CHARS]
    for pattern in _CREDENTIALS:
        message = pattern.sub(rf"\1{REDACTED}", message)
    return message[:MAX_ERROR_CHARS]
