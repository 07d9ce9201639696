"""A panel of five, which asks four members and then the fifth."""

MEMBERS = ["a", "b", "c", "d", "e"]
PANEL = {"protocol": "panel", "agents": MEMBERS}


def replies(names, answers):
    """Return these members' replies, where `answers` has a letter for each of the five."""
    return [{"agent": name, "answer": answers[MEMBERS.index(name)], "entropy": 0.1} for name in names]
