"""Text from a local model, and its perplexity."""

import json
import math
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cardproof.core.errors import InputError
from cardproof.models.cache import CachedModel
from cardproof.models.engine import batches, encodable, load_tokenizer, open_engine
from cardproof.models.profile import Profile

if TYPE_CHECKING:
    from cardproof.models.template import ChatTemplate

Tokens = tuple[int, ...]

_SCORED_AT_ONCE = 256  # Scoring holds a logit for every token and every word of the vocabulary.
_STATE_BYTES = 600_000_000


@dataclass(frozen=True)
class Generation:
    text: str
    truncated: bool  # It reached `max_tokens`, or the end of the model's context, before it had finished.
    input_tokens: int
    output_tokens: int
    too_long: bool = False  # The prompt does not fit the model, which did not run.


@dataclass(frozen=True)
class _Options:
    max_tokens: int
    temperature: float
    top_p: float
    top_k: int
    repetition_penalty: float
    stop: tuple[str, ...]
    random_seed: int | None

    @property
    def greedy(self) -> bool:
        return self.temperature == 0 or self.top_k == 1


class Generator:
    def __init__(self, model: CachedModel, device: str) -> None:
        import ctranslate2

        self._model = model
        self._profile = Profile.load(model.folder)
        self._tokenizer = load_tokenizer(model)
        self._vocabulary = json.loads(next(model.folder.glob("*vocabulary.json")).read_bytes())
        self._lock = threading.Lock()
        self._engine = open_engine(ctranslate2.Generator, model, device, lambda engine: None)

    def chat(self, conversations: Sequence[Sequence[Mapping[str, str]]], **options: Any) -> list[Generation]:
        return self._generate([tuple(self._template.tokens(messages)) for messages in conversations], **options)

    def complete(self, prompts: Sequence[str], **options: Any) -> list[Generation]:
        return self._generate([tuple(self._tokenizer.encode(encodable(prompt)).ids) for prompt in prompts], **options)

    def perplexity(self, texts: Sequence[str]) -> list[float]:
        rows = [
            [self._profile.start_token, *self._tokenizer.encode(encodable(t), add_special_tokens=False).ids]
            for t in texts
        ]
        scored = self._engine.score_batch(
            [[self._vocabulary[t] for t in row] for row in rows], max_batch_size=256, batch_type="tokens"
        )
        return [math.exp(-sum(s.log_probs) / len(s.log_probs)) if s.log_probs else math.inf for s in scored]

    @cached_property
    def _template(self) -> "ChatTemplate":
        from cardproof.models.template import ChatTemplate

        return ChatTemplate(
            self._model.name, self._profile.chat_template, self._profile.special_tokens, self._tokenizer
        )

    def _generate(
        self,
        prompts,
        *,
        max_tokens,
        temperature=0.0,
        top_p=1.0,
        top_k=0,
        repetition_penalty=1.0,
        stop=(),
        random_seed=None,
    ):
        if not prompts:
            return []
        shared = len(os.path.commonprefix([p[:-1] for p in prompts]))
        names = [[self._vocabulary[t] for t in p] for p in prompts]
        results = self._engine.generate_batch(
            [n[shared:] for n in names],
            static_prompt=names[0][:shared] or None,
            cache_static_prompt=False,
            max_batch_size=16,
            max_length=max_tokens,
            include_prompt_in_result=False,
            end_token=self._profile.end_tokens,
            return_end_token=True,
            sampling_topk=top_k if temperature else 1,
            sampling_topp=top_p,
            sampling_temperature=temperature or 1,
            repetition_penalty=repetition_penalty,
            callback=(lambda step: any(s in self._tokenizer.decode([step.token_id]) for s in stop)) if stop else None,
        )
        out = []
        for p, r in zip(prompts, results):
            ids = r.sequences_ids[0]
            text = self._tokenizer.decode(ids)
            cut = min((text.index(s) for s in stop if s in text), default=None)
            out.append(
                Generation(text[:cut], cut is None and ids[-1] not in self._profile.end_tokens, len(p), len(ids))
            )
        return out
