import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cardproof.core.errors import InputError
from cardproof.core.fetch import fetch
from cardproof.stages.cards import read_card
from tests.cards.pdfs import para, typeset


@pytest.fixture
def serve(monkeypatch):
    """`serve({path: (status, headers, body)})` gives the address, and a list of the requests' headers."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(routes):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                seen.append(self.headers)
                status, headers, body = routes.get(self.path, (404, {}, b""))
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}", seen

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({"Content-Type": "application/octet-stream"}, typeset([para("It declines.")])),
        ({"Content-Type": "text/html; charset=utf-16-le"}, "<p>It declines.".encode("utf-16-le")),
        ({"Content-Encoding": "gzip"}, gzip.compress(b"It declines.")),
    ],
    ids=["pdf", "charset", "gzip"],
)
def test_url(serve, headers, body):
    address, _ = serve({"/a%20card": (302, {"Location": "/file"}, b""), "/file": (200, headers, body)})
    document = read_card(f"{address}/a card#top")
    assert (document.card.source, document.sections[0].blocks[0].text) == (f"{address}/a card#top", "It declines.")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, {}, b""), "status 404"),
        ((200, {"Content-Length": "99"}, b"short"), "cut short"),
        ((200, {"Content-Length": "9999999"}, b""), "limit of 1 MB"),
        ((200, {}, bytes((1 << 20) + 1)), "limit of 1 MB"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2 << 20))), "limit of 1 MB"),
        ((302, {"Location": "/card"}, b""), "status 302"),
    ],
    ids=["missing", "cut", "declared", "streamed", "packed", "loop"],
)
def test_failures_name_the_address(serve, answer, cause):
    address, _ = serve({"/card": answer})
    with pytest.raises(InputError, match=f"{address}/card .*{cause}"):
        fetch(f"{address}/card", limit_mb=1)


def test_only_http(serve, tmp_path):
    (card := tmp_path / "card.txt").write_text("It declines.")
    address, _ = serve({"/card": (302, {"Location": card.as_uri()}, b"")})
    with pytest.raises(InputError, match="not an http"):
        read_card(card.as_uri())
    with pytest.raises(InputError, match="status 302"):
        read_card(f"{address}/card")


def test_proxy(serve, monkeypatch):
    origin, _ = serve({})
    proxy, _ = serve({f"{origin}/card": (200, {}, b"by proxy")})
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", proxy)
    assert fetch(f"{origin}/card", limit_mb=1).data == b"by proxy"


def test_hub_card_and_its_token_stays_with_the_hub(serve, monkeypatch):
    store, seen_by_store = serve({"/blob": (200, {}, b"---\nlicense: mit\n---\n# Tern\nIt declines.")})
    hub, seen_by_hub = serve({"/acme/tern/resolve/v2/README.md": (302, {"Location": f"{store}/blob"}, b"")})
    monkeypatch.setenv("HF_ENDPOINT", hub)
    monkeypatch.setenv("HF_TOKEN", "test-token")
    assert read_card("hf:acme/tern@v2").card.title == "Tern"
    assert (seen_by_hub[0]["Authorization"], seen_by_store[0]["Authorization"]) == ("Bearer test-token", None)
    with pytest.raises(InputError, match=r"hf:acme/other .*HF_TOKEN"):
        read_card("hf:acme/other")
    with pytest.raises(InputError, match="hf:ORG/MODEL"):
        read_card("hf:../x")
