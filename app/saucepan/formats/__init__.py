"""Decoding JSON, JSON Lines and CSV, with errors that say where the fault is."""
