"""All of an audit's evidence as JSON Lines with a manifest of hashes, and the way back."""

from cardproof.outputs.export.manifest import Manifest
from cardproof.outputs.export.reading import changed_files, read_evidence, read_manifest, wrong_verdicts
from cardproof.outputs.export.writing import write_export

__all__ = ["Manifest", "changed_files", "read_evidence", "read_manifest", "write_export", "wrong_verdicts"]
