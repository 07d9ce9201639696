"""Fitting a calibration and certifying a gate, as plain functions that the commands and the service both call."""
