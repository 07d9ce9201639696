"""Offline work on debate logs. It needs the extra `analysis`, and runs the same core as the service."""
