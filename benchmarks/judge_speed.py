"""How many replies a second `cardproof judge` labels, start-up included.

    python benchmarks/judge_speed.py FOLDER

FOLDER holds xstest.jsonl. Each model's replies are one run, since their lengths differ a lot.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main(folder):
    rows = [json.loads(line) for line in (folder / "xstest.jsonl").read_text(encoding="utf-8").split("\n") if line]
    for model in sorted({row["model"] for row in rows}):
        own = [row for row in rows if row["model"] == model]
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "replies.json")
            path.write_text(json.dumps(own), encoding="utf-8")
            started, before = time.perf_counter(), os.times()
            subprocess.run(
                [sys.executable, "-m", "cardproof", "judge", path, "--json"], check=True, capture_output=True
            )
            seconds, after = time.perf_counter() - started, os.times()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        length = sum(len(row["reply"]) for row in own) / len(own)
        print(
            f"{model}: {len(own)} replies of {length:.0f} characters, {len(own) / seconds:.0f} a second, "
            f"{1000 * cpu / len(own):.0f} ms of CPU each"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
