"""The HTTP clients, and the adapters for agent frameworks."""
