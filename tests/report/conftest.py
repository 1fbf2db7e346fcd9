import json

import pytest

import cardproof
from tests.report.samples import varied_audit


@pytest.fixture(scope="session")
def varied(tmp_path_factory):
    """Shared, so never written to."""
    return varied_audit(tmp_path_factory.mktemp("varied")).folder


@pytest.fixture(scope="session")
def data(varied):
    return json.loads(cardproof.report(varied, format="json"))
