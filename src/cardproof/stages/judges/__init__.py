"""Judges say what a reply did: the embedded one, guard models, a rubric for any chat model, and panels of them."""
