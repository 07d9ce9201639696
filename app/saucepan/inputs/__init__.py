"""What callers send (rounds, outcomes and debate logs), and parsing it into the core's values."""
