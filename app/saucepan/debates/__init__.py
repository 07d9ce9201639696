"""Running debates against an OpenAI-compatible server."""
