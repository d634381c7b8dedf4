"""Dividing a map's units into segments."""
