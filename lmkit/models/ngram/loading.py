"""Opens a model by its name or path, whatever its format."""

import functools
import mmap
import os
from pathlib import Path
from typing import Any, NamedTuple

from lmkit.formats import model_file
from lmkit.models.ngram import english, frequency_lists
from lmkit.models.ngram.model import NgramModel
from lmkit.models.ngram.word_set import WordSet
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.runtime.provenance import traced
from lmkit.text.tokens.custom import CustomTokenizer, chosen, with_normalizing
from lmkit.text.tokens.tokenizer import Tokenizer, Unit

_KINDS = {model.kind: model for model in (NgramModel, WordSet)}


def load(
    model: Location = english.NAME,
    *,
    tokenizer: Any = None,
    unit: Unit | None = None,
    normalize: str | None = None,
) -> NgramModel:
    """A model file, an ARPA file, a binary file of KenLM, the built-in `english`, or a language.

    Other tools' files record no tokenizer, so name one to read text other than as KenLM does. A
    model that was trained with a function of your own needs that function again. With
    `normalize="ccnet"`, text is first normalized as it was for CCNet's models.
    """
    loaded = load_stored(model, tokenizer, unit, normalize)
    loaded.tokenizer.require_ready(model)
    return loaded


def load_stored(
    model: Location, tokenizer: Any = None, unit: Unit | None = None, normalize: str | None = None
) -> NgramModel:
    """As `load`, for work that reads no text, and so needs no function of the user's."""
    loaded = load_any(model, tokenizer, unit, normalize)
    recorded = loaded.tokenizer
    if tokenizer is None or isinstance(recorded, CustomTokenizer):
        is_other = False
    elif recorded.is_numbered:
        given = chosen(tokenizer, "spaces", "word")
        is_other = with_normalizing(given, getattr(recorded, "normalize", None)) != recorded
    else:
        is_other = tokenizer not in (recorded.split, recorded)
    if is_other or unit not in (None, recorded.unit) or (normalize and not recorded.is_normalizing):
        raise LmkitError(f"{model} records its own tokenizer; only another tool's file takes one")
    return loaded


@traced
def load_any(
    model: Location, tokenizer: Any, unit: Unit | None, normalize: str | None = None
) -> NgramModel:
    """As `load`, but a model that records its own tokenizer just keeps it."""
    loaded = _read(model, tokenizer, unit, normalize)
    if tokenizer is not None and loaded.tokenizer.is_numbered:
        tokenizer = loaded.tokenizer  # another process need not find its file
    if is_name(model):
        loaded.reopen = Origin(str(model), tokenizer, unit).reopen
    elif model != files.STANDARD_INPUT and files.expand(model).is_file():
        loaded.reopen = Origin(files.expand(model).absolute(), tokenizer, unit, normalize).reopen
    return loaded


def is_name(model: Location) -> bool:
    """Whether it stands for a language. A file wins, except over `english`."""
    return model == english.NAME or (model in frequency_lists.CODES and not Path(model).is_file())


def _read(model: Location, tokenizer: Any, unit: Unit | None, normalize: str | None) -> NgramModel:
    if is_name(model):
        return english.load() if model == english.NAME else frequency_lists.load(str(model))
    if isinstance(model, str) and model.isalpha() and not os.path.lexists(model):
        names = ", ".join(sorted([english.NAME, *frequency_lists.CODES]))
        raise LmkitError(f"cannot read {model}: no such file or language. There are: {names}")
    with files.reading(model) as file:
        data = files.contents(file, _extent)
    if model_file.is_container(data):
        parsed = _parse(data, model)
        parsed.tokenizer = with_normalizing(parsed.tokenizer.restored(tokenizer, model), normalize)
        return parsed
    given = chosen(tokenizer, "spaces", unit or "word")
    return _imported(data, model, with_normalizing(given, normalize))


def _imported(data: mmap.mmap | bytes, location: Location, tokenizer: Tokenizer) -> NgramModel:
    """From another tool's file. Those readers take a while to load."""
    from lmkit.formats.ngram import arpa_reader, kenlm_file, kenlm_trie
    from lmkit.models.ngram.probing import ProbingModel

    if not kenlm_file.is_kenlm(data):
        vocabulary, table = arpa_reader.parse_arpa(data, location)
    elif (file := kenlm_file.KenlmFile(data, location)).structure >= kenlm_file.TRIE:
        vocabulary, table = kenlm_trie.parse_trie(file)
    else:
        return ProbingModel(file, tokenizer)
    return NgramModel(vocabulary, tokenizer, table)


def _extent(head: bytes) -> int:
    if model_file.is_container(head):
        return model_file.extent(head)
    from lmkit.formats.ngram import arpa_reader, kenlm_file

    return (kenlm_file if kenlm_file.is_kenlm(head) else arpa_reader).extent(head)


def _parse(data: mmap.mmap | bytes, location: Location) -> NgramModel:
    contents = model_file.parse(data, location)
    kind = str(contents.facts.get("kind"))
    if kind not in _KINDS:
        raise model_file.OtherKindError(location, kind)
    return model_file.built(_KINDS[kind].from_contents, contents, location)


class Origin(NamedTuple):
    """How a model was loaded. With its checksum, this is all that a pickle of it holds."""

    location: str | Path
    tokenizer: Any
    unit: Unit | None
    normalize: str | None = None

    def reopen(self, checksum: int) -> NgramModel:
        try:
            status = self.location.stat() if isinstance(self.location, Path) else None
        except OSError as error:
            raise self._lost(f"cannot be read here ({error.strerror})") from None
        version = status and (status.st_ino, status.st_size, status.st_mtime_ns)
        model = _reopened(version, *self)
        # A language's model is part of lmkit, so a pickle outlasts an upgrade of it.
        if status and model.checksum != checksum:
            raise self._lost("has changed since it was loaded")
        return model

    def _lost(self, how: str) -> LmkitError:
        return LmkitError(
            f"the pickled model refers to {self.location}, which {how}; "
            "to send a model whole, pickle model.detached()"
        )


@functools.lru_cache(maxsize=4)
def _reopened(_version: Any, *origin: Any) -> NgramModel:
    """Cached, as a worker is often sent the same model with every task."""
    return load_any(*origin)
