"""Writes docs/report.schema.json from the report's records. Run it after changing any of them."""

import json
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from cardproof.outputs.report.records import Report

PATH = Path(__file__).parent.parent / "docs" / "report.schema.json"


def schema() -> dict[str, object]:
    config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)
    # A config reaches a plain dataclass only from a type around it.
    made = TypeAdapter(list[Report], config=config).json_schema(mode="serialization")["$defs"]
    for record in made.values():
        for field in record["properties"].values():
            for noise in ("title", "default"):
                field.pop(noise, None)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **made.pop("Report"), "$defs": made}


if __name__ == "__main__":
    PATH.write_text(json.dumps(schema(), indent=2) + "\n", encoding="utf-8")
