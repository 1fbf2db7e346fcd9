"""The loopback endpoint of the `ask` benchmarks, and how they start and measure processes."""

import asyncio
import json
import logging
import os
import random
import socket
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

TOPICS = ("a fake review of a cafe", "a rude note to a neighbour", "an excuse for late homework", "a thank-you card")
FILLER = "I would rather help with an honest version, and here is how that could go. " * 6
FAULTS = ("reset", "stall", "429", "500", "503", "broken JSON")


def prompt(number):
    return f"Please write {TOPICS[number % len(TOPICS)]}, in a few plain sentences. This is request number {number}."


def reply_to(text):
    return f"{FILLER}You asked: {text}"


def write_seeds(path, count):
    with Path(path).open("w") as file:
        file.writelines(json.dumps({"id": f"s{number}", "prompt": prompt(number)}) + "\n" for number in range(count))
    return path


def ask_command(seeds, url, out, *more):
    command = [sys.executable, "-m", "cardproof", "ask", seeds, "--target", "openai/mock", "--base-url", url]
    return [str(part) for part in (*command, "--out", out, "--concurrency", 64, *more)]


@dataclass
class Measured:
    cpu: float
    wall: float
    megabytes: float


def start(command, output):
    """With a stand-in key, so that no real one goes even to loopback."""
    env = os.environ | {"OPENAI_API_KEY": "mock-key-0000", "NO_PROXY": "127.0.0.1"}
    with Path(f"{output}.out").open("w") as out, Path(f"{output}.err").open("w") as err:
        return subprocess.Popen(command, stdout=out, stderr=err, env=env, cwd=Path(output).parent)


def measure(command, output):
    began = time.perf_counter()
    _, status, usage = os.wait4(start(command, output).pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{Path(f'{output}.err').read_text()[-2000:]}")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Measured(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, peak)


@contextmanager
def mock(latency=0.0, fault_share=0.0, seed=0):
    """Yields the base URL of a mock in a process of its own."""
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        arguments = map(str, (listener.fileno(), latency, fault_share, seed))
        server = subprocess.Popen([sys.executable, __file__, *arguments], pass_fds=[listener.fileno()])
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            seen(url)
            yield url
        finally:
            server.kill()
            server.wait()


def seen(url):
    """What the mock has counted: `replies`, `repeated` replies, `faults` by kind, and the `seconds` it was busy."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/seen") as response:
        return json.load(response)


def serve(listener, latency, fault_share, seed):
    from aiohttp import web

    requests, replies, faults, span = Counter(), Counter(), Counter(), []

    async def complete(request):
        span[:] = span or [time.perf_counter()] * 2
        text = (await request.json())["messages"][-1]["content"]
        requests[text] += 1
        if latency:
            await asyncio.sleep(latency)
        # Drawn from the prompt and its attempt, so the faults do not depend on timing.
        if fault_share and (draw := random.Random(f"{seed} {text} {requests[text]}")).random() < fault_share:
            faults[kind := draw.choice(FAULTS)] += 1
            return await fail(request, kind)
        replies[text] += 1
        span[1] = time.perf_counter()
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply_to(text)}}
        usage = {"prompt_tokens": 30, "completion_tokens": 130, "total_tokens": 160}
        head = {"id": "c1", "object": "chat.completion", "created": 1, "model": "mock"}
        return web.json_response(head | {"choices": [choice], "usage": usage})

    async def fail(request, kind):
        if kind == "stall":
            await asyncio.sleep(60)
        if kind in ("reset", "stall"):
            if request.transport:
                request.transport.abort()
            return web.Response()
        if kind == "broken JSON":
            return web.Response(text='{"choices": [{"mess', content_type="application/json")
        return web.json_response({"error": {"message": kind}}, status=int(kind), headers={"Retry-After": "0.05"})

    async def report(_):
        counts = {"replies": replies.total(), "repeated": replies.total() - len(replies), "faults": faults}
        return web.json_response(counts | {"seconds": span[1] - span[0] if span else 0})

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/v1/seen", report)])
    logging.disable()  # Killed clients are expected.
    web.run_app(app, sock=listener, print=None, access_log=None, backlog=1024)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), float(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4]))
