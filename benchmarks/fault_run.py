"""Is every prompt accounted for exactly once, after resets, stalls, 429s, 5xx, broken JSON and repeated kills?

python -m benchmarks.fault_run [--prompts N] [--kills N] [--seed S]
"""

import argparse
import json
import random
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.ask_mock import ask_command, mock, prompt, reply_to, seen, start, write_seeds
from cardproof.store import Store


def answered(out):
    with Store(out) as store:
        return Counter(one.call.seed_id for one in store.history() if one.reply.outcome == "answered")


def main(folder, prompts, kills, seed):
    draw, out = random.Random(seed), folder / "out"
    with mock(latency=0.02, fault_share=0.15, seed=seed) as url:
        command = ask_command(write_seeds(folder / "seeds.jsonl", prompts), url, out, "--timeout", 2, "--json")
        kept = Counter()
        for reached in sorted(draw.sample(range(1, prompts * 9 // 10), kills)):
            reached = max(reached, seen(url)["replies"] + 1)
            process = start(command, folder / "run")
            while process.poll() is None and seen(url)["replies"] < reached:
                time.sleep(0.01)
            process.send_signal(draw.choice((signal.SIGKILL, signal.SIGKILL, signal.SIGINT)))
            process.wait()
            before, kept = kept, answered(out)
            assert before <= kept, "a stored reply was lost"
        resumes = 0
        while len(answered(out)) < prompts:  # A call that drew five faults in a row is an error until the next run.
            resumes += 1
            assert start(command, folder / "run").wait() in (0, 3) and resumes <= 5
        counted = seen(url)
    printed = [json.loads(line) for line in (folder / "run.out").read_text().splitlines()]
    assert [(row["id"], row["text"]) for row in printed] == [(f"s{n}", reply_to(prompt(n))) for n in range(prompts)]
    assert answered(out) == {f"s{number}": 1 for number in range(prompts)}
    assert counted["repeated"] <= 64 * kills
    print(f"{prompts:,} prompts, each with exactly one stored answer, and its own")
    print(f"{sum(counted['faults'].values()):,} faults: {counted['faults']}")
    print(f"{kills} kills, then {resumes} run(s) to finish; {counted['repeated']} replies were given twice")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompts", type=int, default=3000)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Children would inherit a background job's SIG_IGN.
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
