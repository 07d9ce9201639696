"""Certified plans on public panels, beside the simple alternatives. REFERENCE_DATA names the folder that holds them."""
