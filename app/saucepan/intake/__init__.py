"""Decoding request bodies into the typed documents that the service takes."""
