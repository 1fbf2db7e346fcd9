"""What running a converted model needs to know beyond its weights."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

Kind = Literal["encoder", "decoder", "encoder-decoder", "speech"]
HEAD_FILE = "head.npz"
_FILE = "profile.json"


@dataclass(frozen=True)
class Profile:
    kind: Kind
    context: int  # The most tokens that it takes.
    width: int
    layers: int
    # Encoders.
    labels: list[str]  # Empty unless it is a classifier.
    pooling: str  # "mean", "cls", or the name of a step that we cannot compute.
    # Models that generate.
    start_token: int
    end_tokens: list[int]
    chat_template: str | None
    special_tokens: dict[str, str]  # The template's variables, such as bos_token.

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Profile":
        return cls(**json.loads((folder / _FILE).read_bytes()))
