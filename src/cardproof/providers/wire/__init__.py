"""Each provider's requests, and what its responses mean."""
