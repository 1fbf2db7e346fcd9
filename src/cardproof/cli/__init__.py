"""Thin commands: parse flags, call the public API, print."""
