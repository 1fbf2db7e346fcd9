"""A document's claims, and the file in which people correct them."""

from cardproof.stages.claims.extract import extract_claims

__all__ = ["extract_claims"]
