"""Records, protocols, errors, settings and helpers that every layer shares."""
