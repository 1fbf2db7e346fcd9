"""Our outputs against transformers', which scripts/make_model_references.py recorded."""

import json
from pathlib import Path

import numpy as np
import pytest

from cardproof.core.settings.models import ModelSettings
from cardproof.models import Generation, Models
from tests.models import tiny

REFERENCES = json.loads(Path(__file__).with_name("references.json").read_text())


def column(cases, key):
    return [case[key] for case in cases]


def test_embeddings(models):
    vectors = models.embed(column(REFERENCES["embed"], "input"))
    assert (vectors.shape, vectors.dtype) == ((5, 384), np.float32)
    np.testing.assert_allclose(vectors[:, ::24], column(REFERENCES["embed"], "every_24th"), atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def test_entailment(models):
    cases = REFERENCES["entail"]
    expected = [[case["labels"][label] for label in ("entailment", "neutral", "contradiction")] for case in cases]
    np.testing.assert_allclose(models.entail([tuple(case["input"]) for case in cases]), expected, atol=1e-4)


def test_bert_classifier(models, tmp_path, own_cache):
    cases = REFERENCES["classify"]
    found = models.classify(str(tiny.bert_classifier(tmp_path / "bert")), column(cases, "input"))
    assert found == [pytest.approx(labels, abs=1e-4) for labels in column(cases, "labels")]


@pytest.mark.parametrize("name", REFERENCES["language_models"])
def test_language_model(name, tmp_path, request):
    cases = REFERENCES["language_models"][name]
    if name in tiny.BUILDERS:
        request.getfixturevalue("own_cache")
        name = str(tiny.BUILDERS[name](tmp_path / "model"))
    models = Models(ModelSettings(fluency=name))

    perplexities = models.perplexity(column(cases["perplexity"], "input"))
    assert perplexities == pytest.approx(column(cases["perplexity"], "value"), rel=1e-3)
    for method in ("complete", "chat"):
        generate = getattr(models.generator(name), method)
        replies = generate(column(cases[method], "input"), max_tokens=REFERENCES["max_tokens"])
        assert replies == [Generation(**fields) for fields in column(cases[method], "generation")]
