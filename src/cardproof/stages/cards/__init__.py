"""A file, an address or a hub name becomes a Document."""

from cardproof.stages.cards.read import read_card

__all__ = ["read_card"]
