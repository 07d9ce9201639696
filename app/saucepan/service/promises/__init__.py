"""Profiles' promises. Every worker reads them, and the worker that holds a tenant's lease keeps them up to date."""
