"""What `topics` and `concepts` share: they train on documents or load a model, and list or ask."""

import functools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import click

import lmkit
from lmkit.cli import hints, options
from lmkit.cli.options import Command, Input
from lmkit.formats import signatures
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log
from lmkit.runtime.terminal import visible_line

READING = ("lines", "encoding", "field", "format")
UNKNOWN = "The model knows no word of this text."


class Answer(NamedTuple):
    """What a model says of one text."""

    facts: dict[str, Any]  # for JSON
    found: list[tuple[float, int, str]]  # the probability, number and name of each
    if_none: str = UNKNOWN
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    """The options of one call of either command."""

    arguments: tuple[str, ...]  # a corpus, or with a model a text
    output: str | None
    model: str | None
    location: str | None
    listing: bool
    top: int
    held_out: tuple[str, ...]
    explain: bool
    as_json: bool
    reading: dict[str, Any]  # for `read_texts`

    @property
    def is_query(self) -> bool:
        return bool(self.model and (self.arguments or self.location))

    def check(self, training: dict[str, Any]) -> None:
        if not self.model and (self.location or self.explain or not self.arguments):
            raise click.UsageError(
                "Give documents to train on, or a saved model with -m and a text."
            )
        if self.model and (training or self.output):
            name = next(iter(training), "output").replace("_", "-")
            raise click.UsageError(f"--{name} is for training, so it does not go with -m.")
        alternatives = self.arguments, self.location, self.listing or self.held_out
        if self.is_query and sum(map(bool, alternatives)) > 1:
            raise click.UsageError("Give only one of a text, -i, and --list or --held-out.")

    def run(
        self,
        kind: str,
        settings: dict[str, Any],
        summary: str,
        list_all: Callable[[Any, "Request"], None],
        answer: Callable[[Any, str], Answer],
    ) -> None:
        """Train or load a model of this kind, and then answer each text or list the model.

        `summary` is a template for the `info` of a model that was just trained.
        """
        model_class = getattr(lmkit, options.MODEL_CLASSES[kind])
        if self.output:
            options.claim(self.output, signatures.stored(kind), *self.arguments, *self.held_out)
        unseen = self._held_out_texts()  # now, so that a mistake in them shows before the training
        if self.model:
            model = model_class.load(self.model)
        else:
            model = model_class.train(*self.arguments, **settings, **self.reading)
            if self.output:
                model.save(self.output)
            log.info(summary.format(**model.info()))

        may_ask = self.model and not (self.listing or self.held_out)
        if may_ask and (self.is_query or (sys.stdin and not sys.stdin.isatty())):
            text = None
            for text, place in self._texts():
                self._write(answer(model, text), text, place)
            if self.is_query or text is not None:
                return
        if self.listing or not (self.model and self.held_out):
            list_all(model, self)
        if self.held_out:
            options.write_facts(model.evaluate(iter(unseen)), self.as_json)

    @property
    def _input(self) -> Input:
        return Input.of(self.arguments, self.location, self.reading["encoding"])

    def _texts(self) -> Iterator[tuple[str, str | None]]:
        """Each document with its place in the corpus. An argument or a plain line has no place."""
        from lmkit.text.corpus import nltk_corpora
        from lmkit.text.corpus.documents import read_documents
        from lmkit.text.corpus.reader import ReadOptions

        given, lines = self._input, self.reading["lines"]
        reading = ReadOptions.of(**{name: self.reading[name] for name in ReadOptions._fields})
        is_plain = reading.format_of(files.format_suffix(given.location)) == "text"
        is_folder = nltk_corpora.is_named(given.location) or files.expand(given.location).is_dir()
        if given.words or (is_plain and not is_folder and lines is not False):
            hints.notice_file(given.words)
            return ((line, None) for line in given.lines())
        return read_documents(given.location, **self.reading)

    def _write(self, answer: Answer, text: str, place: str | None) -> None:
        """An argument gets a table, and anything else one line."""
        if self.as_json:
            options.write_json([({"place": place} if place else {"text": text}) | answer.facts])
        elif not self._input.words:
            pairs = [f"{number}:{probability:.4f}" for probability, number, _ in answer.found]
            options.write_lines(["\t".join([visible_line(place), *pairs] if place else pairs)])
        elif answer.found:
            rows = [f"{p:.4f}\t{number}\t{visible_line(name)}" for p, number, name in answer.found]
            options.write_lines([*rows, *answer.remarks])
        else:
            log.info(answer.if_none)

    def _held_out_texts(self) -> list[str]:
        if not self.held_out:
            return []
        from lmkit.text.corpus.documents import read_texts

        if texts := list(read_texts(self.held_out, **self.reading)):
            return texts
        raise LmkitError(f"there is no document in {', '.join(self.held_out)}")


def request_options(command: Command) -> Command:
    """Gives a command a `Request`, its own `k` and flags, and the settings for training."""

    @click.argument("arguments", metavar="CORPUS... | -m MODEL [TEXT]", nargs=-1)
    @click.option("-o", "--output", metavar="FILE", help="Save the model.")
    @click.option("-m", "--model", metavar="FILE", help="A model that was saved with -o.")
    @click.option("-i", "--input", "location", metavar="PATH", help="With -m: lines or documents.")
    @click.option("--list", "listing", is_flag=True, help="With -m: list what it has learned.")
    @click.option(
        "--top", type=click.IntRange(min=1), default=10, show_default=True, help="Words to list."
    )
    @click.option(
        "--held-out", metavar="CORPUS", multiple=True, help="Measure the model on these documents."
    )
    @click.option("--seed", type=click.IntRange(min=0), help="For another result.  [default: 0]")
    @click.option(
        "--stop-words",
        metavar="NAME|FILE",
        help="Words to leave out: auto (the default), none, a language such as german, or a file.",
    )
    @click.option(
        "--min-documents",
        type=click.IntRange(min=1),
        help="Leave out the words of fewer documents.  [default: 1 to 5, by the corpus]",
    )
    @click.option("--pretokenized", is_flag=True, default=None, help="Tokens lie between spaces.")
    @click.option(
        "--lines/--files",
        default=None,
        help="What a document of plain text is.  [default: a line if there is only one file]",
    )
    @options.field_option
    @click.option(
        "--format",
        metavar="NAME",
        help="text, jsonl, csv, tsv, parquet, html or markdown.  [default: by the file's name]",
    )
    @options.encoding_option
    @click.option("--explain", is_flag=True, help="Show the plan that gives the answer for a text.")
    @options.json_option
    @functools.wraps(command)
    def with_request(k: int | None, **given: Any) -> Any:
        given["reading"] = {name: given.pop(name) for name in READING}
        request = Request(**{field.name: given.pop(field.name) for field in fields(Request)})
        return command(request, k, **options.given(given))

    return with_request
