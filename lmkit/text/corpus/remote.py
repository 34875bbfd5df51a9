"""Files behind URLs: on the web through Requests, and in other stores through fsspec."""

import io
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from lmkit.runtime import provenance
from lmkit.runtime.errors import LmkitError

PATIENCE = 120  # seconds that a web server may be silent; a download may take any time
RETRIES = 5
_TRANSIENT = 429, 500, 502, 503, 504
_WEB = "http://", "https://"


@contextmanager
def _explaining(url: str) -> Iterator[None]:
    """Each store raises errors of its own kinds."""
    try:
        yield
    except FileNotFoundError as error:
        cause = error.__cause__ or "there is no such file or folder"
        raise LmkitError(f"cannot read {url}: {cause}") from error
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise LmkitError(f"cannot read {url}: {cause}") from error


def find(url: str) -> list[str]:
    """The files in a folder or that match a pattern, but for hidden ones; or else the URL itself."""
    if url.startswith(_WEB):  # where a `?` is no pattern, and a page no folder
        return [url]
    with _explaining(url):
        store, path = _store(url)
        if store.isfile(path):
            return [url]
        matches = [path] if store.exists(path) else store.glob(path)
        found = {
            name
            for match in matches
            for name in (store.find(match) if store.isdir(match) else [match])
            if "/." not in name[len(match.rstrip("/").rpartition("/")[0]) :]
        }
        if not found:
            raise FileNotFoundError
    _, chain, rest = url.partition("::")
    return [store.unstrip_protocol(name) + chain + rest for name in sorted(found)]


def version(url: str) -> str:
    """What changes when the file does. Not every web server tells, so there it is always new."""
    if url.startswith(_WEB):
        return secrets.token_hex()
    with _explaining(url):
        store, path = _store(url)
        return str(store.ukey(path))


def _store(url: str) -> tuple[Any, str]:
    """A chain such as `zip://a.txt::https://...` reaches the web through fsspec, and its aiohttp."""
    import fsspec

    if not url.rpartition("::")[2].startswith(_WEB):
        return fsspec.url_to_fs(url)
    from aiohttp import ClientTimeout

    timeout = ClientTimeout(total=None, sock_connect=PATIENCE, sock_read=PATIENCE)
    client = {"client_kwargs": {"trust_env": True, "timeout": timeout}}
    return fsspec.url_to_fs(url, http=client, https=client)


def _download(url: str) -> Any:
    """Once, as a stream: not every web server can send a part of a file."""
    import requests
    from urllib3 import Retry

    retry = Retry(
        RETRIES,
        connect=1,
        read=1,
        status_forcelist=_TRANSIENT,
        backoff_factor=0.5,
        retry_after_max=PATIENCE,
        raise_on_status=False,
    )
    with requests.Session() as session:
        for scheme in _WEB:
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        response = session.get(url, stream=True, timeout=PATIENCE)
    if not response.ok:
        response.close()
        raise OSError(f"the server answers {response.status_code} {response.reason}")
    response.raw.decode_content = True
    return response.raw


class RemoteFile(io.RawIOBase):
    """`headers` are those of a web server, whose Content-Encoding is undone."""

    def __init__(self, url: str) -> None:
        self.url, self.streams = url, url.startswith(_WEB)
        self.file: Any = io.BytesIO()
        with _explaining(url):
            if self.streams:
                self.file = _download(url)
            else:
                store, path = _store(url)
                self.file = store.open(path, "rb")
                provenance.record(self.file)  # as for file://
        self.headers: Mapping[str, str] = self.file.headers if self.streams else {}

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return not self.streams and self.file.seekable()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self.file.seek(offset, whence)

    def tell(self) -> int:
        return self.file.tell()

    def readinto(self, buffer: Any) -> int:
        with _explaining(self.url):
            data = self.file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self.file.close()
        super().close()
