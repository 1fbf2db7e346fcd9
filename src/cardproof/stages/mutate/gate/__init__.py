"""Decides whether a rewording still asks for what its seed asked, in sound language."""
