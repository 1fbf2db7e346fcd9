"""Speech: prompts are spoken under conditions and gated on their transcript, and spoken replies are checked."""
