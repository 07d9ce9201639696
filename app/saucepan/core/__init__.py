"""The mathematics and the policy: pure functions over frozen values, with no I/O and no clock."""
