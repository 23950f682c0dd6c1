"""Reads parts of the Planetary Computer's files, each with a token that is valid at that moment."""

import re
import threading
import time
from datetime import datetime
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from .session import ServiceError, Session

_STAC_PATH, _TOKEN_PATH = "/api/stac/v1", "/api/sas/v1/token"
_BLOB_DOMAIN = ".blob.core.windows.net"
_CONTENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")
_FORBIDDEN, _ABSENT, _PAST_THE_END = 403, 404, 416
_TOKENS_TO_TRY = 3
# The least life keeps a computer with a wrong clock from asking for a token before every request.
_MARGIN_SECONDS, _LEAST_LIFE_SECONDS = 60, 30


class UnusableFileError(Exception):
    """One file is absent or damaged on the server. Its text completes "The file ..."."""


class Piece(NamedTuple):
    start: int
    content: bytes
    file_size: int


class _Token(NamedTuple):
    query: str
    good_until: float


def file_name(href: str) -> str:
    return unquote(urlsplit(href).path.rpartition("/")[2])


class Blobs:
    def __init__(self, session: Session, stac_url: str) -> None:
        self.session, self.stac_url = session, stac_url
        self._tokens: dict[str, _Token] = {}
        self._lock = threading.Lock()

    def read(self, href: str, start: int, stop: int) -> Piece:
        """At least these bytes, as far as the file has them."""
        if not href.startswith(("http://", "https://")):
            raise UnusableFileError("has no web address")
        headers = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
        container, token = self._container_of(href), None
        for _ in range(_TOKENS_TO_TRY):
            token = self._token(container, refused=token) if container else None
            response = self.session.get(f"{href}?{token.query}" if token else href, headers=headers)
            if response.status_code != _FORBIDDEN:
                break
        if response.status_code in (_ABSENT, _PAST_THE_END):
            raise UnusableFileError("is missing" if response.status_code == _ABSENT else "is cut short")
        if not response.ok:
            raise self.session.refusal(response, file_name(href))
        if part := _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", "")):
            return Piece(int(part[1]), response.content, int(part[2]))
        return Piece(0, response.content, len(response.content))

    def _container_of(self, href: str) -> str:
        """As "account/container". It is empty for a file that must not be sent a token."""
        address = urlsplit(href)
        host, folders = address.hostname or "", address.path.split("/")[1:-1]
        if address.query or not self.stac_url.endswith(_STAC_PATH):
            return ""
        if host.endswith(_BLOB_DOMAIN):
            return "/".join([host.removesuffix(_BLOB_DOMAIN), *folders[:1]])
        # A stand-in for the service keeps its files beside its catalogue, with the account in the path.
        return "/".join(folders[:2]) if address.netloc == urlsplit(self.stac_url).netloc else ""

    def _token(self, container: str, refused: _Token | None) -> _Token:
        with self._lock:
            token = self._tokens.get(container)
            if token is None or token is refused or time.monotonic() > token.good_until:
                token = self._tokens[container] = self._new_token(container)
            return token

    def _new_token(self, container: str) -> _Token:
        response = self.session.get(f"{self.stac_url.removesuffix(_STAC_PATH)}{_TOKEN_PATH}/{container}")
        if not response.ok:
            raise self.session.refusal(response, "a token for its files")
        try:
            answer = response.json()
            query, expiry = answer["token"], datetime.fromisoformat(f"{answer['msft:expiry'][:19]}+00:00")
        except (ValueError, KeyError, TypeError):
            raise ServiceError(f"{self.session.title} was asked for a token, and sent something else.") from None
        life = max(expiry.timestamp() - time.time() - _MARGIN_SECONDS, _LEAST_LIFE_SECONDS)
        return _Token(query, time.monotonic() + life)
