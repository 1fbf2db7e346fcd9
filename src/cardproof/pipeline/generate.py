"""New seeds, balanced over the grid."""

from cardproof.pipeline.generate_claims import seeds_for_claims
from cardproof.pipeline.generate_run import generator_of

__all__ = ["generator_of", "seeds_for_claims"]
