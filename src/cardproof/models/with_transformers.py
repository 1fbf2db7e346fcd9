"""The `convert` extra's part of a conversion, run as `python -m ... SOURCE STANDARD [CONVERTED]`.

It writes the tokenizer to STANDARD in today's format. With CONVERTED, CTranslate2's own converter writes the
model there. Without it, the weights go to STANDARD as safetensors. A model's own code is never run.
"""

import sys


def main(source: str, standard: str, converted: str | None = None) -> None:
    import transformers
    from ctranslate2.converters import TransformersConverter

    config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    if converted:
        TransformersConverter(source).convert(converted, quantization="float32", force=True)
    else:
        kind = getattr(transformers, config.architectures[0]) if config.architectures else transformers.AutoModel
        model, loading = kind.from_pretrained(source, output_loading_info=True)
        # transformers fills what is missing with random numbers. An embedding model has no use for its pooler.
        classifies = kind.__name__.endswith("Classification")
        if missing := [key for key in loading["missing_keys"] if classifies or "pooler" not in key]:
            raise ValueError(f"its weights lack {missing[0]}")
        model.save_pretrained(standard)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if len(tokenizer) < getattr(config, "vocab_size", 0) / 2:  # Without its files, transformers makes an empty one.
        raise ValueError("its tokenizer's files are missing")
    tokenizer.save_pretrained(standard)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        print(" ".join(str(error).split(" (supported configurations")[0].split())[:300])
        sys.exit(1)
