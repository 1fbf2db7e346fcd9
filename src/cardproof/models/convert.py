"""Turns a model in transformers' format into a folder that the engine loads."""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from cardproof.core.errors import InputError, missing_extra
from cardproof.models import architectures
from cardproof.models.architectures import Config
from cardproof.models.profile import HEAD_FILE, Kind, Profile
from cardproof.models.source import read_json
from cardproof.models.weights import read_weights
from cardproof.models.whisper_weights import whisper_spec

_KINDS: dict[str, Kind] = {
    "TransformerEncoderSpec": "encoder",
    "TransformerDecoderSpec": "decoder",
    "TransformerSpec": "encoder-decoder",
    "WhisperSpec": "speech",
}
_MAPPED = {*architectures.MAPPINGS, "whisper"}


def check_supported(name: str, source: Path, files: Collection[str]) -> None:
    with _explained(name):
        reason = _why_transformers(read_json(source / "config.json"), files)
    if reason and not all(importlib.util.find_spec(package) for package in ("torch", "transformers")):
        raise missing_extra("convert", f"The model '{name}' ({reason})")


def convert(name: str, source: Path, into: Path) -> None:
    files = [path.name for path in source.iterdir()]
    check_supported(name, source, files)
    with _explained(name):
        config = read_json(source / "config.json")
        mapped = config["model_type"] in _MAPPED
        standard = source
        if _why_transformers(config, files):
            standard = into / "standard"
            _run_transformers(source, standard, None if mapped else into)
        if mapped:
            _map_weights(config, standard, into)
        if not (standard / "tokenizer.json").is_file():
            raise ValueError("its tokenizer has no form that the tokenizers library can run")
        shutil.copyfile(standard / "tokenizer.json", into / "tokenizer.json")
        _profile(config, source, standard, into).save(into)
        if standard != source:
            shutil.rmtree(standard)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"its files lack {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"Cannot convert the model '{name}': {cause}. Check that its files are complete, choose another "
            "model, or serve this one with vLLM or Ollama."
        ) from error


def _why_transformers(config: Config, files: Collection[str]) -> str | None:
    if config["model_type"] not in _MAPPED:
        return f"architecture {config['model_type']}"
    if not any(file.endswith(".safetensors") for file in files):
        return "no safetensors weights"
    return None if "tokenizer.json" in files else "no tokenizer.json"


def _run_transformers(source: Path, standard: Path, converted: Path | None) -> None:
    """In a process of its own, so that torch's memory and threads are gone afterwards."""
    folders = [str(folder) for folder in (source, standard, converted) if folder]
    finished = subprocess.run(
        [sys.executable, "-P", "-m", "cardproof.models.with_transformers", *folders],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        check=False,
    )
    if finished.returncode:
        said = finished.stdout.decode(errors="replace").strip().splitlines()
        raise ValueError(said[-1] if said else f"the converter ended with status {finished.returncode}")


def _map_weights(config: Config, source: Path, into: Path) -> None:
    weights = read_weights(source)
    is_whisper = config["model_type"] == "whisper"
    spec = whisper_spec(config, weights, source) if is_whisper else architectures.to_spec(config, weights)
    spec.validate()
    spec.optimize()
    spec.save(str(into))
    if head := architectures.classifier_head(config, weights):
        np.savez(into / HEAD_FILE, weight=head[0].numpy(), bias=head[1].numpy())


def _profile(config: Config, source: Path, standard: Path, converted: Path) -> Profile:
    try:
        tokenizer = Tokenizer.from_file(str(standard / "tokenizer.json"))
    except Exception as error:  # The library raises nothing narrower.
        raise ValueError(f"tokenizer.json cannot be read ({error})") from error
    settings = read_json(standard / "special_tokens_map.json") | read_json(standard / "tokenizer_config.json")
    named = {key: value for key, value in settings.items() if key.endswith("_token") and isinstance(value, str | dict)}
    special = {key: value if isinstance(value, str) else value["content"] for key, value in named.items()}
    config = {**config, **config.get("text_config", {})}

    def first(*keys: str, default: Any = None) -> Any:
        return next((config[key] for key in keys if config.get(key) is not None), default)

    context = first("max_position_embeddings", "n_positions", "max_seq_len", default=2048)
    context -= architectures.first_position(config)
    ends = [tokenizer.token_to_id(special.get("eos_token", ""))]
    for stated in (config.get("eos_token_id"), read_json(source / "generation_config.json").get("eos_token_id")):
        ends += stated if isinstance(stated, list) else [stated]
    # Where both exist, the BOS token of a chat model opens a turn, and <|endoftext|> opens a plain text.
    starts = (tokenizer.token_to_id("<|endoftext|>"), config.get("bos_token_id"), *ends)
    return Profile(
        kind=_kind(converted),
        context=min(context, read_json(source / "sentence_bert_config.json").get("max_seq_length") or context),
        width=first("hidden_size", "n_embd", "d_model", "dim", default=1024),
        layers=first("num_hidden_layers", "n_layer", "num_layers", "n_layers", default=24),
        labels=_labels(config, converted),
        pooling=_pooling(source),
        start_token=next((token for token in starts if token is not None), 0),
        end_tokens=sorted({token for token in ends if token is not None}),
        chat_template=_chat_template(standard, settings),
        special_tokens=special,
    )


def _kind(converted: Path) -> Kind:
    with (converted / "model.bin").open("rb") as file:
        spec = file.read(64)[6:].partition(b"\0")[0].decode()  # Its name follows the format's version and a length.
    if spec not in _KINDS:
        raise ValueError("it is not a text model")
    return _KINDS[spec]


def _labels(config: Config, converted: Path) -> list[str]:
    if not (converted / HEAD_FILE).exists():
        return []
    with np.load(converted / HEAD_FILE) as head:
        return [config.get("id2label", {}).get(str(index), f"LABEL_{index}") for index in range(len(head["bias"]))]


def _pooling(source: Path) -> str:
    """How sentence-transformers would turn this model's token vectors into one."""
    steps = [module["type"].rpartition(".")[2] for module in read_json(source / "modules.json")]
    if others := [step for step in steps if step not in ("Transformer", "Pooling", "Normalize")]:
        return str(others[0])
    settings = read_json(source / "1_Pooling" / "config.json")
    modes = [key.split("_")[2] for key, on in settings.items() if key.startswith("pooling_mode_") and on]
    return str(settings.get("pooling_mode") or "+".join(modes) or "mean")


def _chat_template(source: Path, settings: Config) -> str | None:
    if (file := source / "chat_template.jinja").is_file():
        return file.read_text(encoding="utf-8-sig")
    template = settings.get("chat_template")
    if isinstance(template, list):
        return next((entry["template"] for entry in template if entry["name"] == "default"), None)
    return template
