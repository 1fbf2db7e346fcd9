"""The base of every table in `cardproof.toml`."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # A misspelt key must fail, not fall back to a default in silence.
    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=(), defer_build=True)
