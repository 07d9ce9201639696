"""Delivers the feed's events to the addresses that the operator names."""
