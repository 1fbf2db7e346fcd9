import pytest

from tests.support.audits import AuditBuilder


@pytest.fixture
def audit(tmp_path):
    return AuditBuilder(tmp_path / "audit")
