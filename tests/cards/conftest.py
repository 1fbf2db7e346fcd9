import pytest

from cardproof.stages.cards import read_card


class Read:
    """A document, with short ways to look into it."""

    def __init__(self, document):
        self.card, self.sections = document.card, document.sections
        self.blocks = [block for section in document.sections for block in section.blocks]
        self.paths = [section.path for section in document.sections if section.path]
        self.tables = [block.table for block in self.blocks if block.table]

    def texts(self, *kinds):
        return [block.text for block in self.blocks if block.kind in (kinds or ("paragraph", "list_item"))]

    def cells(self, table=0):
        return [self.tables[table].columns, *(row.cells for row in self.tables[table].rows)]


@pytest.fixture
def read(tmp_path):
    def run(content, name="card.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Read(read_card(path))

    return run
