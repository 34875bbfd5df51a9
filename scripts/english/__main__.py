"""Rebuilds english-model.xz, english-digits.gz and english-words.tsv.xz, in corpora/.

Usage, in scripts/: python -m english DATA [SCOWL]. It needs the extra `build`, and SCOWL as Debian's
package `scowl` installs it. corpora/README.md credits the sources. Afterwards run english.tables,
raise RECIPE in formats/cache.py, and fit the corrector's weights again.
"""

import sys
from pathlib import Path

from english import dictionary, digits, foreign, ngrams, texts
from english.sphinx import read_sphinx
from lmkit.channel.lexicon.dictionary import FILE as WORDS_FILE
from lmkit.channel.lexicon.language import COMMON_WORDS
from lmkit.formats import model_file
from lmkit.formats.ngram.packed import pack
from lmkit.models.new_words import ENGLISH_DIGITS
from lmkit.models.ngram.english import FILE as MODEL_FILE
from lmkit.runtime import outputs

CORPORA = Path(__file__).resolve().parents[2] / "corpora"


def main(data: Path, scowl_folder: Path = Path("/usr/share/dict/scowl")) -> None:
    corpus, sphinx = texts.read(data), read_sphinx()
    entries = dictionary.entries(scowl_folder, corpus, sphinx, texts.misspellings(data))
    with outputs.writing(CORPORA / WORDS_FILE) as file:
        file.write("".join(map(dictionary.line, entries.values())).encode())
    (CORPORA / COMMON_WORDS).write_text(foreign.lines(), "utf-8")
    model_file.write(CORPORA / ENGLISH_DIGITS, digits.table(corpus))
    model = ngrams.build(entries, corpus, sphinx)
    arrays = model.vocabulary.to_arrays(with_usage=False) | pack(model.table)
    model_file.write(CORPORA / MODEL_FILE, model_file.Contents({}, arrays))
    print(model)


main(*map(Path, sys.argv[1:]))
