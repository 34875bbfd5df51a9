"""What each column of a recognizer's output writes, whichever toolkit named the columns."""

import re
from collections.abc import Callable
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

from lmkit.channel.ctc.labels import Labels, read_labels
from lmkit.runtime.errors import LmkitError

_SPECIAL = re.compile(r"<\S*\w\S*>|\[\S*\w\S*\]|▁?⁇▁?")  # the last is pyctcdecode's <unk>
_SPACE = re.compile(r" |[<\[](space|spc?)[>\]]", re.IGNORECASE)
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
# By preference, as an alphabet with a blank of its own may have a <pad> too.
_BLANKS = r"[<\[](blank|blk|ctc|ctc.blank)[>\]]", "", r"[<\[](pad|eps|epsilon|b)[>\]]"
# Byte-level pieces show these bytes as themselves, and number the others from U+0100 on.
_SHOWN = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
_HIDDEN = dict(enumerate(sorted(set(range(256)) - _SHOWN), 0x100))


class Alphabet(NamedTuple):
    texts: list[str]  # "" for the blank and special tokens, " hel" for a piece that opens a word
    blank: int
    model: Path | None = None  # the language model that was published with the labels
    is_blank_assumed: bool = False  # the labels have none, so it was put after them


def read_alphabet(
    labels: Labels, blank: int | str | None = None, space: int | str | None = None
) -> Alphabet:
    """`blank` and `space` are found, unless they are given as a label or its index.

    `blank` may also be "first" or "last", for a column beside those of the labels.
    `space` may be "", for an alphabet with none.
    """
    listed = read_labels(labels)
    names = listed.names
    if blank is None:
        blank = listed.blank if listed.blank in names else _usual_blank(names)
    is_assumed = blank is None
    is_added = blank not in names and blank in (None, "first", "last", len(names))
    blank_at = None if blank is None or is_added else _index("blank", blank, names)

    others = ["" if at == blank_at else name for at, name in enumerate(names)]
    text_of = scheme_of(others)
    texts = [_special_text(name) if _is_special(name) else text_of(name) for name in others]
    if space is None and not any(" " in text for text in texts):
        space = listed.space if listed.space in others else _usual_space(others)
    if space not in (None, ""):
        if (space_at := _index("space", space, names)) == blank_at:
            raise LmkitError(f"{names[space_at]!r} cannot be both the blank and the space")
        texts[space_at] = " "
    if not "".join(texts).strip():
        raise LmkitError(f"none of the labels writes a letter: {names!r:.60}")

    if blank_at is None:
        blank_at = 0 if blank == "first" else len(texts)
        texts.insert(blank_at, "")
    return Alphabet(texts, blank_at, listed.model, is_assumed)


def _index(option: str, given: object, names: list[str]) -> int:
    if isinstance(given, str) and given in names:
        return names.index(given)
    if isinstance(given, Integral) and -len(names) <= int(given) < len(names):
        return int(given) % len(names)
    raise LmkitError(
        f"{option} must be one of the {len(names)} labels or its index, not {given!r:.40}"
    )


def _usual_blank(names: list[str]) -> int | None:
    for pattern in _BLANKS:
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        if found := [at for at, name in enumerate(names) if matches(name)]:
            return found[0]
    # Were one of these a real label, the frames would have a column more, and be refused.
    if names[0] in ("-", "_", "blank"):  # as in torchaudio, DeepSpeech 2 and PaddleOCR
        return 0
    return len(names) - 1 if names[-1] == "_" else None


def _usual_space(names: list[str]) -> str | None:
    """A bar is the space of wav2vec2 and torchaudio, but in OCR one more mark, as braces are."""
    if "|" in names and not {"{", "}"} <= set(names):
        return "|"
    if doubtful := next((name for name in "|_" if name in names), None):
        raise LmkitError(
            f'cannot tell if the label {doubtful} is the space; if so give space="{doubtful}" '
            '(--space), and if the labels have no space, space=""'
        )
    return None


def _is_special(name: str) -> bool:
    return not name or (bool(_SPECIAL.fullmatch(name)) and not name.endswith("</w>", 1))


def _special_text(name: str) -> str:
    if byte := _BYTE.fullmatch(name):
        return _spaced(bytes.fromhex(byte[1]).decode(errors="surrogateescape"))
    return " " if _SPACE.fullmatch(name) else ""


def scheme_of(names: list[str]) -> Callable[[str], str]:
    """How a label is written, by the way in which most pieces show the edge of a word."""
    schemes: dict[str, Callable[[str], str]] = {
        r"▁.*": lambda name: name.replace("▁", " "),
        r"Ġ.+": _from_bytes,  # by itself it is a letter of Maltese
        r"##.+": lambda name: name[2:] if name.startswith("##") and name[2:] else f" {name}",
        r".+@@": lambda name: name[:-2] if name.endswith("@@") else f"{name} ",
        r".*</w>": lambda name: name.replace("</w>", " "),
    }
    votes = {mark: sum(map(bool, map(re.compile(mark).fullmatch, names))) for mark in schemes}
    mark = max(votes, key=votes.__getitem__)
    return lambda name: _spaced(schemes[mark](name) if votes[mark] else name)


def _from_bytes(name: str) -> str:
    return name.translate(_HIDDEN).encode("latin-1", "replace").decode(errors="surrogateescape")


def is_byte(character: str) -> bool:
    """A piece may hold only some of a letter's bytes. It writes each as a lone surrogate."""
    return "\udc80" <= character <= "\udcff"


def joined(text: str) -> str:
    """With such bytes made into letters."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _spaced(text: str) -> str:
    return re.sub(r"\s+", " ", text)
