"""What a profile did in a period: the counters that each session adds to, and the report that sums them."""
