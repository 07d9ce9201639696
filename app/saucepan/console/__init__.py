"""The web pages: sessions, review and profiles."""
