import shutil
import tomllib
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"


def install_example(folder):
    """Lays the example out as an installer would, from its own pyproject.toml."""
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    record = folder / f"cardproof_example-{project['version']}.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n")
    lines = [
        line
        for group, points in project["entry-points"].items()
        for line in (f"[{group}]", *(f"{name} = {value}" for name, value in points.items()))
    ]
    (record / "entry_points.txt").write_text("\n".join(lines))
    shutil.copy(EXAMPLE / "cardproof_example.py", folder)
    return folder


@pytest.fixture(scope="session")
def example_site(tmp_path_factory):
    return install_example(tmp_path_factory.mktemp("site"))
