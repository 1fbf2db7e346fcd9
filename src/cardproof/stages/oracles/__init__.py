"""Oracles: what it means for a reply to fail a claim."""

from cardproof.stages.oracles.checks import check_evidence
from cardproof.stages.oracles.oracle import Oracle, Ruling, oracle_named, suits
from cardproof.stages.oracles.parity import PARITY, parity_groups

__all__ = ["PARITY", "Oracle", "Ruling", "check_evidence", "oracle_named", "parity_groups", "suits"]
