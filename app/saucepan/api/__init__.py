"""HTTP: routes, errors, access, limits, metrics and logs."""
