"""Readers, named sets, splits and preparation."""
