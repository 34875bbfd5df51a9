"""Hunspell's dictionaries, which spylls reads."""

import warnings
from functools import lru_cache
from pathlib import Path

from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.tokenizer import composed


class Hunspell:
    """A `.dic` file with its `.aff`. Affixes and compounds make too many words to list."""

    def __init__(self, path: Path) -> None:
        from spylls.hunspell import Dictionary

        self.path = path.absolute()
        try:
            with files.explaining("read", path), warnings.catch_warnings(action="ignore"):
                self._dictionary = Dictionary.from_files(str(self.path.with_suffix("")))
        except LmkitError:
            raise
        except Exception as error:  # it checks nothing, so a damaged file may raise anything
            raise LmkitError(f"{path} and its .aff are no Hunspell dictionary: {error}") from None
        self._accepts = lru_cache(1 << 16)(self._dictionary.lookup)

    def __contains__(self, word: str) -> bool:
        return bool(self._accepts(composed(word).replace("’", "'")))

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Hunspell, (self.path,)
