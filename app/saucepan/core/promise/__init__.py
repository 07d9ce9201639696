"""A profile's promise: certifying a gate as labels arrive, watching it, and withdrawing it. All of it is pure."""
