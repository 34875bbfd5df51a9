"""Recognizes each kind of output by its content, so that it replaces only a file of that kind."""

import io
import json
import re
import struct
from functools import partial

from lmkit.runtime.files import MODEL_MAGIC
from lmkit.runtime.outputs import Kind

MODEL_HEADER = struct.Struct("<8sIIQQ")  # see `model_file`
EDITS_HEADER = "lmkit edit model"
_HEAD = 1 << 16
_LONGEST_DESCRIPTION = 1 << 28
_LANGUAGE_MODELS = "ngram", "set"
# Not after prose, as the reader allows: that may be a text which quotes a model.
_ARPA = rb"(?:\s|#.*+)*+\\data\\\s+ngram\s+1\s*="


def _begins(pattern: bytes, file: io.BufferedReader) -> bool:
    return bool(re.match(pattern, file.read(_HEAD).removeprefix(b"\xef\xbb\xbf")))


def _holds(kinds: tuple[str, ...], file: io.BufferedReader) -> bool:
    """A model file too damaged to tell its kind is of no more use, and counts as any."""
    header = file.read(MODEL_HEADER.size)
    if not header.startswith(MODEL_MAGIC):
        return False
    try:
        length = min(MODEL_HEADER.unpack(header)[2], _LONGEST_DESCRIPTION)
        return json.loads(file.read(length))["facts"]["kind"] in kinds
    except (struct.error, ValueError, KeyError, TypeError):
        return True


def _is_language_model(file: io.BufferedReader) -> bool:
    is_ours = file.peek(1).startswith(MODEL_MAGIC)
    return _holds(_LANGUAGE_MODELS, file) if is_ours else _begins(_ARPA, file)


def stored(kind: str) -> Kind:
    """For a model file with this `kind` among its facts."""
    if kind in _LANGUAGE_MODELS:
        return LANGUAGE_MODEL
    return Kind(f"a {kind} file", partial(_holds, (kind,)))


LANGUAGE_MODEL = Kind("a language model", _is_language_model)
EDIT_MODEL = Kind("an edit model", partial(_begins, EDITS_HEADER.encode() + rb"\t\d"))
NETWORK = Kind(
    "a belief network",
    partial(
        _begins,
        rb"(?is)(?:\s|//[^\n]*+|/\*.*?\*/)*+(?:network|variable)\b[^{}\n]*+\s*+\{"
        rb"|(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+<BIF\b",
    ),
)
DRAWING = Kind(
    "a drawing by lmkit",
    partial(_begins, rb'digraph network \{|<svg [^>]*class="lmkit-network"'),
    is_model=False,
)
PICTURE = Kind(
    "a chart", partial(_begins, rb"(?s)(?:\x89PNG|<\?xml).{,1024}Matplotlib"), is_model=False
)
TIMELINE = Kind(
    "a table of trends", partial(_begins, rb'"(?:year|month|day)",.* \(count\)"'), is_model=False
)
