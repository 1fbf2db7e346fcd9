"""Downloads one URL, within a size and a time."""

import http.client
import os
import ssl
import time
import urllib.error
import urllib.request
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from cardproof.core.errors import InputError
from cardproof.core.files import MEGABYTE

_SILENCE_SECONDS = 30
_CERTIFICATE_SETTINGS = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


@dataclass(frozen=True, slots=True, kw_only=True)
class Fetched:
    data: bytes
    content_type: str  # Lower case, without parameters; "" if the server named none.
    charset: str | None
    url: str  # After redirects.


class FetchError(InputError):
    """`status` is the server's answer, or None if it gave none."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def fetch(
    url: str,
    *,
    limit_mb: int,
    seconds: float = 300,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
) -> Fetched:
    """`headers` go to the first host only, so a redirect never carries a token away. A `body` is JSON to POST."""
    if not is_url(url):
        raise FetchError(f"{url} is not an http or https address. Check it.")
    try:
        usual = {"User-Agent": "cardproof", "Accept": "*/*"} | ({"Content-Type": "application/json"} if body else {})
        request = urllib.request.Request(_escaped(url), data=body, headers=usual)
        with _opener(url, headers or {}).open(request, timeout=min(seconds, _SILENCE_SECONDS)) as response:
            return Fetched(
                data=_body(response, url, limit_mb, time.monotonic() + seconds),
                content_type=response.headers.get("Content-Type", "").partition(";")[0].strip().lower(),
                charset=response.headers.get_content_charset(),
                url=response.url,
            )
    except urllib.error.HTTPError as error:
        error.close()
        fix = "Download it in a browser and name the file." if error.code in (401, 403, 429) else "Check the address."
        raise FetchError(f"{url} answered with status {error.code}. {fix}", error.code) from None
    except (OSError, ValueError, http.client.HTTPException, zlib.error) as error:
        raise FetchError(f"{url} cannot be fetched: {_cause_and_fix(error)}") from None


def _escaped(url: str) -> str:
    """People paste addresses with spaces and accents in them."""
    parts = urlsplit(url.strip())
    keep = "%/:@!$&'()*+,;=?~"
    return parts._replace(path=quote(parts.path, keep), query=quote(parts.query, keep), fragment="").geturl()


class _HeadersForHost(urllib.request.BaseHandler):
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._origin, self._headers = urlsplit(url)[:2], headers

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        if urlsplit(request.full_url)[:2] == self._origin:
            for name, value in self._headers.items():
                request.add_unredirected_header(name, value)
        return request

    https_request = http_request


def _opener(url: str, headers: Mapping[str, str]) -> urllib.request.OpenerDirector:
    """Built by hand, because the default one would follow a redirect to ftp."""
    bundle = next(filter(None, map(os.environ.get, _CERTIFICATE_SETTINGS)), None)
    context = ssl.create_default_context()
    if bundle:
        try:
            context.load_verify_locations(bundle)
        except OSError:
            raise FetchError(f"{bundle} holds no certificates. Check {' and '.join(_CERTIFICATE_SETTINGS)}.") from None
    opener = urllib.request.OpenerDirector()
    for handler in (
        urllib.request.ProxyHandler({k: v for k, v in urllib.request.getproxies().items() if k in ("http", "https")}),
        _HeadersForHost(url, headers),
        urllib.request.HTTPHandler(),
        urllib.request.HTTPSHandler(context=context),
        urllib.request.HTTPCookieProcessor(),
        urllib.request.HTTPRedirectHandler(),
        urllib.request.HTTPDefaultErrorHandler(),
        urllib.request.HTTPErrorProcessor(),
        urllib.request.UnknownHandler(),
    ):
        opener.add_handler(handler)
    return opener


def _body(response: http.client.HTTPResponse, url: str, limit_mb: int, deadline: float) -> bytes:
    limit = limit_mb * MEGABYTE
    too_large = FetchError(f"{url} is larger than the limit of {limit_mb} MB. Name a smaller file.")
    if (response.length or 0) > limit:
        raise too_large
    body = bytearray()
    while piece := response.read1(MEGABYTE):
        body += piece
        if len(body) > limit:
            raise too_large
        if time.monotonic() > deadline:
            raise TimeoutError
    if response.length:
        raise http.client.IncompleteRead(b"")
    if response.headers.get("Content-Encoding", "").lower() != "gzip":  # Some servers compress unasked.
        return bytes(body)
    unpacker = zlib.decompressobj(wbits=31)
    data = unpacker.decompress(body, limit + 1)
    if len(data) > limit:
        raise too_large
    if not unpacker.eof:
        raise http.client.IncompleteRead(b"")
    return data


def _cause_and_fix(error: Exception) -> str:
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "its certificate is not trusted. If a proxy signs it, set SSL_CERT_FILE to your organisation's bundle."
    if isinstance(cause, TimeoutError):
        return "the server is too slow. Try again, or download it and name the file."
    if isinstance(cause, http.client.IncompleteRead | zlib.error):
        return "the download was cut short. Try again."
    return f"{getattr(cause, 'strerror', None) or cause}. Check the address, the network and any proxy."
