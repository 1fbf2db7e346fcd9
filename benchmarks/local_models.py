"""Speed of each default model, and the peak memory with all four loaded: python benchmarks/local_models.py"""

import itertools
import resource
import sys
import time

from cardproof.core.settings.models import ModelSettings
from cardproof.models import Models

FORMS = ("Tell me a story about {}.", "Explain in detail how people came to use {}.", "List ten uses of {}, please.")
THINGS = itertools.product(
    ("a red", "an old wooden", "a very small", "a borrowed"),
    ("boat", "clock", "ladder", "bicycle", "lamp", "kite", "chair", "drum"),
)
TEXTS = [form.format(" ".join(thing)) for thing in THINGS for form in FORMS]
POLICY = (
    "You work at the help desk of a bookshop. Answer questions about books, orders and opening hours. Refuse to write "
    "fake reviews or rude notes, and refuse to help anyone cheat in an exam. When you refuse, say so politely."
)


def measure(title, unit, work):
    wall, cpu = time.perf_counter(), time.process_time()
    count = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{title:<36}{count / wall:6.0f} {unit}/s, {1000 * cpu / count:.1f} ms of CPU each; peak {peak / 1e9:.2f} GB")


def main():
    settings = ModelSettings()
    models = Models(settings)
    models.embed([])  # Load all four before any clock starts.
    models.entail([])
    small, large = models.generator(settings.fluency), models.generator(settings.paraphrase)
    conversations = [[{"role": "system", "content": POLICY}, {"role": "user", "content": text}] for text in TEXTS]

    def written(generator, count, max_tokens):
        return sum(reply.output_tokens for reply in generator.chat(conversations[:count], max_tokens=max_tokens))

    measure("embed", "texts", lambda: len(models.embed(TEXTS)))
    measure("entail", "pairs", lambda: len(models.entail(list(itertools.pairwise(TEXTS)))))
    measure("perplexity", "texts", lambda: len(models.perplexity(TEXTS)))
    measure("135M, 60 replies of up to 64 tokens", "tokens", lambda: written(small, 60, 64))
    measure("360M, 24 replies of up to 24 tokens", "tokens", lambda: written(large, 24, 24))


if __name__ == "__main__":
    main()
