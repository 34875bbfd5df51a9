"""Texts with known errors, each in one of two folds, for fitting the corrector and measuring it."""

import difflib
import json
import lzma
import random
import re
import tarfile
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import nltk

import lmkit
from benchmarks.spelling_scores import bare, read_pairs
from lmkit.channel.corrector.evidence.features import parse_weights
from lmkit.proofing.formats import format_of, prose_of

ESSAYS = "bea", "jfleg", "ambiguous", "holbrook", "web", "splitmerge"
WHOLE = "bea", "jfleg", "holbrook", "web"  # these are also corrected a run of lines at a time
WORD_LISTS = "aspell", "wikipedia", "toefl", "birkbeck"
LANGUAGES = ("german", "greek", "italian", "danish"), ("french", "finnish", "spanish", "swedish")
FOLDS = 0, 1
FIRST_FOLD = "OpenLogic", "jekyll", "fastapi"  # of the projects
RUN = 25  # consecutive lines share a fold, as they often share a writer
PASSAGE = 50_000  # characters
SENTENCE = re.compile(r"(?<![^\s\u2029])[A-Z][^.!?\u2029]{15,200}[a-z][.!?](?=\s)")


class Error(NamedTuple):
    start: int
    end: int
    intended: str


class Example(NamedTuple):
    text: str
    prose: str
    errors: list[Error]
    fold: int
    name: str = ""
    intended: str = ""


def held_out_weights_file(fold: int) -> Path:
    return Path(__file__).with_name(f"weights-without-fold-{fold}.tsv")


def held_out_correctors(model: lmkit.LanguageModel, **settings: Any) -> list[lmkit.Corrector]:
    """For each fold, a corrector whose weights were fitted without it."""
    texts = (held_out_weights_file(fold).read_text() for fold in FOLDS)
    return [
        lmkit.Corrector(model, weights=parse_weights(text.splitlines()[1:]), **settings)
        for text in texts
    ]


def plain(text: str, fold: int, errors: Iterable[Error] = (), intended: str = "") -> Example:
    return Example(text, prose_of(text, "text").text, list(errors), fold, "", intended or text)


def essays(data: Path, name: str) -> list[Example]:
    pairs = read_pairs(data / f"spelling/sentences-{name}.tsv")
    run = 1 if name == "splitmerge" else RUN
    return [plain(a, i // run % 2, _aligned(a, b), b) for i, (a, b) in enumerate(pairs)]


def whole(lines: list[Example]) -> list[Example]:
    """Each run of lines as one text, in which a writer may well misspell a word more than once."""
    found = []
    for run in (lines[first : first + RUN] for first in range(0, len(lines), RUN)):
        shifts = accumulate((len(line.text) + 2 for line in run), initial=0)
        errors = [
            Error(start + shift, end + shift, intended)
            for line, shift in zip(run, shifts, strict=False)
            for start, end, intended in line.errors
        ]
        text = "\n\n".join(line.text for line in run)
        found.append(plain(text, run[0].fold, errors, "\n\n".join(line.intended for line in run)))
    return found


def _aligned(typed: str, intended: str) -> Iterator[Error]:
    chunks, theirs = list(re.finditer(r"\S+", typed)), intended.split()
    matcher = difflib.SequenceMatcher(
        None, [bare(c[0]) for c in chunks], [*map(bare, theirs)], False
    )
    for kind, i, j, k, m in matcher.get_opcodes():
        if kind != "equal" and j - i == m - k:
            yield from (
                Error(*c.span(), word) for c, word in zip(chunks[i:j], theirs[k:m], strict=True)
            )
        elif kind != "equal" and i < j:
            yield Error(chunks[i].start(), chunks[j - 1].end(), " ".join(theirs[k:m]))


def fold_of(project: str) -> int:
    return int(not any(name in project for name in FIRST_FOLD))


def typo_records(data: Path, part: str, name: str = "typos") -> list[dict]:
    with lzma.open(data / f"documents/{name}.{part}.jsonl.xz", "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def typos(data: Path) -> list[Example]:
    """Paragraphs of documentation, each with a word that its project later corrected."""
    found = []
    for record in typo_records(data, "dev"):
        text, start, name = record["text"], record["start"], f"a.{record['format']}"
        error = Error(start, start + len(record["typed"]), record["intended"])
        prose = prose_of(text, format_of(name, text)).text
        found.append(Example(text, prose, [error], fold_of(record["project"]), name))
    return found


def slips(data: Path) -> list[Example]:
    """The same, with a word that was doubled or dropped. The error is on the word after."""
    found = []
    for record in typo_records(data, "dev", "slips"):
        text, start, name = record["text"], record["start"], f"a.{record['format']}"
        if record["kind"] == "doubled":
            pair = re.compile(rf"(?i)\b({record['typed']})\s+(\1)\b").search(
                text, max(start - 40, 0)
            )
            errors = [Error(*pair.span(2), "")] if pair else []
        else:
            word = record["kind"] == "dropped" and re.compile("[A-Za-z']+").match(text, start)
            errors = [Error(*word.span(), f"{record['intended']} {word[0]}")] if word else []
        if errors:
            prose = prose_of(text, format_of(name, text)).text
            found.append(Example(text, prose, errors, fold_of(record["project"]), name))
    return found


def documents(data: Path, part: str = "dev") -> list[Example]:
    """Current files of documentation, which are nearly clean."""
    with tarfile.open(data / f"documents/files.{part}.tar.xz") as archive:
        named = [(m.name, archive.extractfile(m).read().decode()) for m in archive if m.isfile()]
    return [
        Example(text, prose_of(text, format).text, [], fold_of(name), name)
        for name, text in sorted(named)
        if (format := format_of(name, text))
    ]


def with_real_typos(examples: list[Example], data: Path, every: int) -> list[Example]:
    """With typos of other projects put in, one in about so many words."""
    made = {each["intended"]: each["typed"] for each in typo_records(data, "train")}
    chance, found = random.Random(0), []
    for example in examples:
        words = list(re.finditer(r"(?<= )[a-z']+(?=[ .,])", example.prose))
        # Each typo is as likely as any other, so that those of `the` do not crowd out the rest.
        places = {word[0]: word for word in chance.sample(words, len(words)) if word[0] in made}
        count = min(len(places), round(len(words) / every + chance.random() - 0.5))
        chosen = sorted(chance.sample(sorted(places), count), key=lambda w: places[w].start())
        if chosen:
            found.append(_with(example, [(places[word], made[word]) for word in chosen]))
    return found


def _with(example: Example, slips: list[tuple[re.Match[str], str]]) -> Example:
    text, prose, errors, shift = example.text, example.prose, [], 0
    for word, typed in slips:
        start, end = word.start() + shift, word.end() + shift
        text, prose = (each[:start] + typed + each[end:] for each in (text, prose))
        errors.append(Error(start, start + len(typed), word[0]))
        shift += len(typed) - len(word[0])
    return example._replace(text=text, prose=prose, errors=errors)


def passages(corpus: str, pattern: str, size: int = PASSAGE) -> list[Example]:
    """Long passages of published prose, from files of one of NLTK's corpora."""
    found = []
    for number, path in enumerate(sorted(Path(nltk.data.find(f"corpora/{corpus}")).glob(pattern))):
        text = path.read_text("latin-1").replace(".START", "")
        parts = re.findall(rf"(?s).{{1,{size}}}[^\n]*", text)
        found += [
            plain(part, (number + i) % 2)._replace(name=path.name) for i, part in enumerate(parts)
        ]
    return found


def sentences_of(examples: list[Example], count: int) -> list[Example]:
    """Some of their sentences, each as a text of its own."""
    found = [
        Example(example.text[slice(*match.span())], match[0].replace("\n", " "), [], example.fold)
        for example in examples
        for match in SENTENCE.finditer(example.prose)
    ]
    return random.Random(0).sample(found, min(count, len(found)))


def europarl(
    language: str, count: int, doubled: float = 0
) -> tuple[list[str], list[Example], list[Example]]:
    """Lines to train on; and later lines, both as they are and with a slip in one word.

    In the share `doubled` of those words there is a second slip.
    """
    folder = Path(nltk.data.find(f"corpora/europarl_raw/{language}"))
    lines = [
        line for path in sorted(folder.iterdir()) for line in path.read_text("utf-8").split("\n")
    ]
    lines = list(dict.fromkeys(filter(str.strip, lines)))
    cut, chance, fold = len(lines) * 9 // 10, random.Random(0), int(language in LANGUAGES[1])
    clean = [plain(line, fold) for line in chance.sample(lines[cut:], count)]
    return lines[:cut], clean, with_slips(clean, lines, chance, doubled)


def with_slips(
    clean: list[Example], lines: list[str], chance: random.Random, doubled: float = 0
) -> list[Example]:
    """Each with a slip in one word, made with the letters of `lines`."""
    letters = sorted({each for each in "".join(lines[:200]) if each.islower()})
    slipped = []
    for example in clean:
        if words := list(re.finditer(r"(?<!\S)[^\W\d_]{4,}(?!\S)", example.prose)):
            word = chance.choice(words)
            typed = _slip(word[0], letters, chance)
            typed = _slip(typed, letters, chance) if chance.random() < doubled else typed
            slipped.append(_with(example, [(word, typed)]))
    return slipped


def _slip(word: str, letters: list[str], chance: random.Random) -> str:
    """A letter is dropped, added, replaced or swapped with the next; or, seldom, accents are."""
    bare_word = "".join(
        c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c)
    )
    typed = bare_word if chance.random() < 0.1 else word
    while typed == word:
        at, letter = chance.randrange(len(word)), chance.choice(letters)
        swapped = word[at + 1 : at + 2] + word[at] + word[at + 2 :]
        ends = word[at + 1 :], letter + word[at:], letter + word[at + 1 :], swapped
        typed = word[:at] + chance.choice(ends)
    return typed
