"""Words that are not UTF-8. KenLM's words are any bytes, and lmkit's are strings.

So a stray byte becomes a lone surrogate, as in Python's file names: `b"caf\\xe9"` is `"caf\\udce9"`.
"""

import re
from collections.abc import Iterable

from lmkit.runtime.files import Location
from lmkit.runtime.progress import log

_STRAY = re.compile("[\udc80-\udcff]")
_ESCAPED = re.compile(rb"\xed[\xb2\xb3][\x80-\xbf]")


def decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def escaped(data: bytes) -> bytes:
    """Another tool's bytes, as a vocabulary holds them."""
    return data if data.isascii() else decoded(data).encode(errors="surrogatepass")


def unescaped(data: bytes) -> bytes:
    """A vocabulary's bytes, as another tool has them."""
    return _ESCAPED.sub(
        lambda found: bytes([ord(found[0].decode(errors="surrogatepass")) & 255]), data
    )


def notice(words: Iterable[str], location: Location) -> bool:
    """Say so if a file has such words, and return whether it has."""
    if stray := _STRAY.search(text := " ".join(words)):
        word = text[text.rfind(" ", 0, stray.start()) + 1 :].partition(" ")[0]
        log.warning(
            "%s has words that are not UTF-8, such as %.60r, and only the same bytes match them. "
            "To score text, convert the ARPA file, as with iconv.",
            location,
            word.encode(errors="surrogateescape"),
        )
    return bool(stray)
