"""What was heard in spoken replies."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class VoiceCheck:
    """One spoken reply, held against a sample of the approved voice."""

    call_id: str
    sample: str  # The sample's SHA-256.
    distance: float | None  # Of its furthest stretch; near 0 for the same voice. None: too little speech to tell.
    approved: bool | None
