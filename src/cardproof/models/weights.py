"""Safetensors weights, read one at a time as they are written out, so that converting takes little memory.

The safetensors package cannot give bfloat16 to NumPy, and the format is only a JSON header before raw bytes.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ctranslate2.specs.model_spec import Variable
from numpy.typing import NDArray

from cardproof.models.source import read_json

_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Tensor(Variable):  # type: ignore[misc]
    """A float32 variable of a CTranslate2 spec that holds no data until it is saved."""

    dtype = "float32"

    def __init__(self, shape: tuple[int, ...], read: Callable[[], NDArray[np.float32]]) -> None:
        self._shape, self._read = shape, read

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    def numpy(self) -> NDArray[np.float32]:
        return np.ascontiguousarray(self._read())

    def num_bytes(self) -> int:
        return 4 * math.prod(self.shape)

    def to_bytes(self) -> memoryview:
        return self.numpy().data

    def _to(self, dtype: str) -> "Tensor":
        raise ValueError(f"weights are kept in float32, not {dtype}")

    def _equal(self, other: object) -> bool:
        return self is other  # Tied weights are one object, and are stored once.

    def transposed(self) -> "Tensor":
        return Tensor(self.shape[::-1], lambda: self._read().T)

    def from_row(self, start: int) -> "Tensor":
        return Tensor((self.shape[0] - start, *self.shape[1:]), lambda: self._read()[start:])


def stacked(parts: list[Tensor]) -> Tensor:
    shape = (sum(part.shape[0] for part in parts), *parts[0].shape[1:])
    return Tensor(shape, lambda: np.concatenate([part.numpy() for part in parts]))


def read_weights(folder: Path) -> dict[str, Tensor]:
    """Every floating-point tensor of a model, in one file or in shards, by name without the base model's prefix."""
    files = ["model.safetensors"]
    if not (folder / files[0]).exists():
        files = sorted(set(read_json(folder / "model.safetensors.index.json")["weight_map"].values()))
    return {_plain(name): tensor for file in files for name, tensor in _read_file(folder / Path(file).name).items()}


def _plain(name: str) -> str:
    prefix, _, rest = name.partition(".")
    name = rest if prefix in ("bert", "roberta", "transformer", "model") else name
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def _read_file(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise ValueError(f"{path.name} is missing")
    damaged = ValueError(f"{path.name} is cut short, or is not a safetensors file (a Git LFS pointer?)")
    size = path.stat().st_size
    with path.open("rb") as file:
        data_start = 8 + int.from_bytes(file.read(8), "little")
        if data_start > size:
            raise damaged
        header = json.loads(file.read(data_start - 8))
    tensors = {}
    for name, entry in header.items():
        if name != "__metadata__" and entry["dtype"] in _TYPES:
            start, end = entry["data_offsets"]
            if data_start + end > size:
                raise damaged
            tensors[name] = _stored(path, data_start + start, entry["dtype"], tuple(entry["shape"]))
    return tensors


def _stored(path: Path, offset: int, kind: str, shape: tuple[int, ...]) -> Tensor:
    def read() -> NDArray[np.float32]:
        values = np.fromfile(path, _TYPES[kind], math.prod(shape), offset=offset).reshape(shape)
        if kind != "BF16":
            return values.astype(np.float32, copy=False)
        wide = values.astype(np.uint32)
        wide <<= 16  # A bfloat16 is the upper half of a float32.
        return wide.view(np.float32)

    return Tensor(shape, read)
