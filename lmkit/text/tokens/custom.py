"""Choosing a tokenizer, and one that the user wrote: a model file has its name, never its code."""

import os
import pkgutil
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, get_args

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import has_separator
from lmkit.text.tokens import normalizing
from lmkit.text.tokens.normalizing import CCNET, NormalizingTokenizer
from lmkit.text.tokens.numbered import IDS, VERSION, IdTokenizer
from lmkit.text.tokens.subwords import HUGGING_FACE, SENTENCEPIECE, SubwordTokenizer
from lmkit.text.tokens.tokenizer import CHUNK, Split, Tokenizer, Unit

Function = Callable[[str], Iterable[str]]

_ONE_AT_A_TIME = threading.RLock()  # many tokenizers are not safe to share between threads


@dataclass(frozen=True)
class CustomTokenizer(Tokenizer):
    """A function cuts each sentence. `split` still says what a sentence is and if case is kept."""

    name: str = ""
    function: ClassVar[Any] = None  # not a field, as the fields are what is saved

    @classmethod
    def of(cls, function: Function | str, split: Split, name: str = "") -> "CustomTokenizer":
        """From a function, or from `module:function` as the user typed it."""
        found = _imported(function) if isinstance(function, str) else function
        if not callable(found):
            raise LmkitError(f"a tokenizer is a function from text to tokens, not {found!r:.60}")
        tokenizer = cls(split, "word", name or getattr(found, "__name__", type(found).__name__))
        object.__setattr__(tokenizer, "function", found)
        return tokenizer

    def restored(self, given: Any, model: object) -> Tokenizer:
        is_function = given is not None and given not in get_args(Split)
        return self.of(given, self.split, self.name) if is_function else self

    def require_ready(self, model: object) -> None:
        if self.function is None:
            raise LmkitError(
                f"{model} was trained with a tokenizer of your own, {self.name}; give it again, as "
                "load(..., tokenizer=function) or --tokenizer module:function"
            )

    @property
    def option(self) -> str:
        return "--tokenizer module:function"

    @property
    def is_verbatim(self) -> bool:
        return False

    def lines(self, text: str) -> str:
        self.require_ready("the model")
        sentences = super().lines(text).split("\n")
        return "\n".join(" ".join(self._tokens(sentence)) for sentence in sentences)

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """The places of the tokens that the function left as they were written."""
        place = 0
        for token in CHUNK.findall(self.lines(text)):
            if token != "\n" and (start := text.find(token, place)) >= 0:
                place = start + len(token)
                yield start, place

    def _tokens(self, sentence: str) -> list[str]:
        if not (sentence := sentence.strip()):
            return []
        with _ONE_AT_A_TIME:
            given = self.function(sentence)
            tokens = list(given) if isinstance(given, Iterable) else [given]
        if isinstance(given, str) or not all(isinstance(token, str) for token in tokens):
            raise LmkitError(f"the tokenizer must return a list of strings, not {given!r:.60}")
        return ["▁".join(token.split()) for token in tokens]  # "New York" stays one token

    def _pattern(self) -> re.Pattern[str]:
        return CHUNK


def recorded(facts: dict[str, Any], arrays: dict[str, Any]) -> Tokenizer:
    """The tokenizer that a model file describes. A user's own lacks its function until `restored`."""
    if "numbered" in facts:
        kind, normalize = facts["numbered"], facts.get("normalize")
        is_known = (facts["version"], normalize) in ((VERSION, None), (normalizing.VERSION, CCNET))
        if not is_known or kind not in (False, IDS, SENTENCEPIECE, HUGGING_FACE):
            raise LmkitError("this model has the tokenizer of a newer lmkit; upgrade to use it")
        if not kind:
            return NormalizingTokenizer(facts["split"], revision=facts["revision"])
        if kind == IDS:
            return IdTokenizer()
        data = arrays["tokenizer"].tobytes()
        return SubwordTokenizer(format=kind, data=data, normalize=normalize)
    facts = {"revision": 1} | facts
    return CustomTokenizer(**facts) if "name" in facts else Tokenizer(**facts)


def chosen(given: Any, split: Split, unit: Unit) -> Tokenizer:
    """A built-in tokenizer by its name, or by default the one for `split`; or the user's own."""
    if given is None or given in get_args(Split):
        return Tokenizer(given or split, unit)
    if unit == "letter":
        raise LmkitError("a model of letters needs no tokenizer; leave one of the two out")
    if isinstance(given, Tokenizer):
        return given
    if given == IDS:
        return IdTokenizer()
    if _is_path(given):
        return SubwordTokenizer.from_file(given)
    return SubwordTokenizer.from_object(given) or CustomTokenizer.of(given, split)


def with_normalizing(tokenizer: Tokenizer, normalize: str | None) -> Tokenizer:
    """The same tokenizer, for text that it must first normalize so. None leaves it as it is."""
    if normalize is None:
        return tokenizer
    if normalize != CCNET:
        raise LmkitError(f"unknown way to normalize {normalize!r:.60}; use {CCNET}")
    if isinstance(tokenizer, SubwordTokenizer):
        return replace(tokenizer, normalize=normalize)
    if isinstance(tokenizer, CustomTokenizer) or tokenizer.unit != "word":
        raise LmkitError("no text is normalized for ids, letters or a tokenizer of your own")
    return NormalizingTokenizer(tokenizer.split, revision=tokenizer.revision)


def _is_path(given: Any) -> bool:
    """As opposed to `module:function` or `module.function`."""
    if not isinstance(given, str):
        return isinstance(given, os.PathLike)
    is_like_a_path = has_separator(given) or given.endswith((".model", ".json", ".spm"))
    return is_like_a_path or os.path.isfile(given)  # noqa: PTH113 (pathlib's raises for long names)


def _imported(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise LmkitError(
            f"cannot import the tokenizer {name!r}: {error}; use spaces, unicode, words, ids, "
            "a tokenizer's file, or module:function with the module installed or on PYTHONPATH"
        ) from None
