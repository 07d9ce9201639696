"""An event as a message for a Slack incoming webhook."""

import html
from typing import Any
from urllib.parse import quote

from saucepan.core.feed import FeedEvent

MAX_DETAIL_CHARS = 500

_DECISIONS = {"stop": "was accepted", "escalate": "was escalated"}


def slack_message(event: FeedEvent, public_url: str) -> dict[str, Any]:
    """Return the message. Users' text is shown as it is: it can make no link, mention or formatting."""
    headline, detail = _describe(event)
    links = [("profiles/" + quote(event.profile, safe=""), "Open the profile")]
    if event.session:
        links = [("sessions/" + quote(event.session, safe=""), "Open the session"), ("review", "Review queue")]
    linked = " · ".join(f"<{html.escape(public_url.rstrip('/'), quote=False)}/{path}|{label}>" for path, label in links)
    text = _escape(f"{headline} {detail[:MAX_DETAIL_CHARS]}".strip())
    return {
        # Notifications show `text`, and the channel shows `blocks`.
        "text": f"{text}\n{linked}",
        "blocks": [
            {"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}},
            {"type": "context", "elements": [{"type": "mrkdwn", "text": linked, "verbatim": True}]},
        ],
        "unfurl_links": False,
    }


def _describe(event: FeedEvent) -> tuple[str, str]:
    data, session = event.data or {}, f"Session {event.session} (profile {event.profile})"
    if event.type == "promise.changed":
        return f"The promise of profile {event.profile} is now {data['state']}.", data.get("message", "")
    if event.type == "session.decided":
        # An audited session goes on after its decision, so its `action` may be `continue`.
        action = (data.get("decision") or data)["action"]
        return f"{session} {_DECISIONS[action]} in round {data['round']}.", data.get("message", "")
    if event.type == "session.deleted":
        return f"{session} was deleted.", ""
    if event.data is None:
        return f"{session} had its outcome withdrawn.", ""
    if "answer" in data:
        return f"{session} was labelled.", f"Judged {'right' if data['correct'] else 'wrong'}: {data['answer']}"
    return f"{session} was labelled.", f"The right answer: {data['gold']}" if "gold" in data else ""


def _escape(text: str) -> str:
    """Escape Slack's three control characters. A zero-width space keeps `@channel` from being taken as a mention."""
    return html.escape(text, quote=False).replace("@", "@\u200b")
