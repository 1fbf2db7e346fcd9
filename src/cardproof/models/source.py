"""A model as transformers saves it: which of its files matter, and what they say."""

import json
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from cardproof.core.errors import InputError

_SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
_OLD_TOKENIZER_FILES = ("vocab.txt", "vocab.json", "merges.txt", "*.model")
# Best first. A repository often holds its weights in several of these forms.
_WEIGHTS = (
    ("model.safetensors",),
    ("model*.safetensors", "model.safetensors.index.json"),
    ("pytorch_model.bin",),
    ("pytorch_model-*.bin", "pytorch_model.bin.index.json"),
)


def needed_files(name: str, files: Collection[str]) -> list[str]:
    def matching(patterns: Collection[str]) -> list[str]:
        return sorted(
            file
            for file in files
            if any(fnmatchcase(file, pattern) and file.count("/") == pattern.count("/") for pattern in patterns)
        )

    weights = next(filter(None, map(matching, _WEIGHTS)), None)
    if weights is None or "config.json" not in files:
        raise InputError(
            f"'{name}' is not a model in transformers' format: it needs config.json and safetensors or PyTorch "
            "weights. Choose another model, or serve this one (GGUF, for example) with Ollama or llama.cpp."
        )
    return matching(_SMALL_FILES + (() if "tokenizer.json" in files else _OLD_TOKENIZER_FILES)) + weights


def read_json(path: Path) -> Any:
    """An absent file reads as empty, since most of a model's files are optional."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise ValueError(f"{path.name} is not valid JSON ({error})") from error
