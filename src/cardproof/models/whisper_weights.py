"""Maps Whisper's weights to CTranslate2's spec, with no need of torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from tokenizers import Tokenizer

from cardproof.models.source import read_json
from cardproof.models.weights import Tensor, stacked


def whisper_spec(config: Mapping[str, Any], weights: Mapping[str, Tensor], source: Path) -> Any:
    def linear(spec: Any, *names: str) -> None:
        parts = [weights[f"{name}.weight"] for name in names]
        spec.weight = stacked(parts)
        # The keys' projections have no bias, and are fused with ones that do.
        spec.bias = stacked([weights.get(f"{name}.bias") or _zeros(parts[0].shape[0]) for name in names])

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    spec = specs.WhisperSpec(
        *(config[f"{side}_{size}"] for side in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    )
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            at = f"{side}.layers.{number}"
            linear(layer.self_attention.linear[0], *(f"{at}.self_attn.{part}_proj" for part in "qkv"))
            linear(layer.self_attention.linear[1], f"{at}.self_attn.out_proj")
            norm(layer.self_attention.layer_norm, f"{at}.self_attn_layer_norm")
            linear(layer.ffn.linear_0, f"{at}.fc1")
            linear(layer.ffn.linear_1, f"{at}.fc2")
            norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
            if side == "decoder":
                for fused, parts in zip(layer.attention.linear, (["q"], ["k", "v"], ["out"]), strict=True):
                    linear(fused, *(f"{at}.encoder_attn.{part}_proj" for part in parts))
                norm(layer.attention.layer_norm, f"{at}.encoder_attn_layer_norm")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    # The engine finds its control tokens by name, and knows a multilingual model by its one empty token.
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    names = map(tokenizer.id_to_token, range(spec.get_vocabulary_size()))
    spec.register_vocabulary([f"<|{at}|>" if name is None else name for at, name in enumerate(names)])
    generation = {**config, **read_json(source / "generation_config.json")}
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    return spec


def _zeros(size: int) -> Tensor:
    return Tensor((size,), lambda: np.zeros(size, np.float32))
