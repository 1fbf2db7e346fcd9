"""One SQLite file for each audit. All SQL lives in this package."""

from cardproof.store.store import Store

__all__ = ["Store"]
