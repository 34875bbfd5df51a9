"""`lmkit parse`: parses sentences, and trains grammars."""

import dataclasses
import importlib
import itertools
import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import click

from lmkit.cli import hints, options
from lmkit.cli.options import Input
from lmkit.formats import signatures
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log
from lmkit.runtime.terminal import visible_line

if TYPE_CHECKING:
    from lmkit.models.grammar.model import Grammar, Parse
    from lmkit.text.treebank.words import Written

Style = Literal["drawing", "brackets", "json"]


@click.command()
@options.text_options
@click.option("-m", "--model", metavar="FILE", help="A saved grammar.  [default: english]")
@click.option("--pretokenized", is_flag=True, help="A line is a sentence; spaces part its words.")
@click.option("--brackets", is_flag=True, help="Write only the trees, one on each line.")
@click.option(
    "--from", "treebank", metavar="PATH", multiple=True, help="Train on these bracketed trees."
)
@click.option("-o", "--output", metavar="FILE", help="Save the grammar.")
@click.option("--states", type=int, help="For each symbol: 1, 2, 4... 32.  [default: by size]")
@click.option("--members", type=int, help="Grammars that vote on a tree.  [default: 4]")
@click.option("--seed", type=int, help="For training.  [default: 0]")
@options.explain_option
@options.json_option
def parse(
    text: Input,
    model: str | None,
    pretokenized: bool,
    brackets: bool,
    treebank: tuple[str, ...],
    output: str | None,
    explain: bool,
    as_json: bool,
    **settings: int | None,
) -> None:
    """Draw each sentence's tree, and say who did what."""
    from lmkit.models.grammar.model import ENGLISH, Grammar

    treebank, text = _with_expanded_files(treebank, text)
    hints.notice_file(text.words)
    training = options.given(settings)
    _check_training(treebank, model, output, training, text)
    if brackets and as_json:
        raise click.UsageError("Give either --brackets or --json.")
    if output:
        options.claim(output, signatures.stored("grammar"), *treebank, text.location)

    if treebank:
        grammar = Grammar.train(*treebank, encoding=text.encoding, **training)
    else:
        grammar = Grammar.load(model or ENGLISH)
    if output:
        grammar.save(output)
        log.info("{}: {rules:,} rules from {trees:,} trees".format(output, **grammar.info()))
        if text.is_standard_input:  # no text was named, so training was all that was asked
            return
    style: Style = "json" if as_json else "brackets" if brackets else "drawing"
    _parse_all(grammar, text, pretokenized, style, explain)


def _with_expanded_files(treebank: tuple[str, ...], text: Input) -> tuple[tuple[str, ...], Input]:
    """A shell turns `--from *.mrg` into one value and many arguments, which are no text."""
    from lmkit.text.corpus.reader import names_file

    more = tuple(itertools.takewhile(names_file, text.words)) if treebank else ()
    return treebank + more, dataclasses.replace(text, words=text.words[len(more) :])


def _check_training(
    treebank: tuple[str, ...],
    model: str | None,
    output: str | None,
    training: dict[str, Any],
    text: Input,
) -> None:
    if treebank and model:
        raise click.UsageError("Give either trees with --from, or a saved grammar with -m.")
    if not treebank and (training or output):
        raise click.UsageError("-o, --states, --members and --seed are for training, with --from.")
    if treebank and not output and text.is_standard_input and sys.stdin and sys.stdin.isatty():
        raise click.UsageError("Name a file for the grammar with -o, or give a text to parse.")


def _parse_all(
    grammar: "Grammar", text: Input, pretokenized: bool, style: Style, explain: bool
) -> None:
    """In a file or a stream, a sentence that is too long is skipped, and fails the run at the end."""
    from lmkit.models.grammar.model import SentenceTooLongError

    if style == "drawing":
        _import_nltk_quickly()
    refused = 0
    for number, sentence in enumerate(_sentences(text, pretokenized), 1):
        if number > 1 and style == "drawing":
            options.write_lines([""])
        try:
            if explain:
                click.echo(grammar.pose(sentence).plan(), err=style != "drawing")
            _write(grammar.parse(sentence), style)
        except SentenceTooLongError as error:
            if text.argument is not None:
                raise
            refused += 1
            log.warning(f"Skipped sentence {number:,}: {error}.")
            if style != "drawing":  # a line for each sentence keeps the output aligned
                options.write_lines([json.dumps({"error": str(error)}) if style == "json" else ""])
    if refused:
        raise LmkitError(f"{refused:,} of {number:,} sentences could not be parsed, being too long")


def _import_nltk_quickly() -> None:
    """NLTK draws the trees. It would spend a second on libraries that it can do without."""
    unused = {"scipy.sparse", "scipy.stats", "sklearn"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]  # None fails an import
    try:
        importlib.import_module("nltk")
    finally:
        for name in unused:
            del sys.modules[name]


def _sentences(text: Input, pretokenized: bool) -> Iterator["Written"]:
    from lmkit.text.tokens.sentences import at_sentence_ends
    from lmkit.text.treebank.words import sentences

    if text.argument is not None and not sentences(text.argument, pretokenized):
        raise LmkitError("the text is empty; give a sentence to parse")
    for lines in text.batches() if pretokenized else at_sentence_ends(text.batches()):
        yield from sentences("\n".join(lines), pretokenized)


def _write(parsed: "Parse", style: Style) -> None:
    if style == "json":
        facts = {"words": parsed.words, "log10": parsed.log10, **parsed.first_clause._asdict()}
        options.write_json(
            [facts | {"clauses": options.plain(parsed.clauses), "tree": str(parsed)}]
        )
    elif style == "brackets":
        options.write_lines([str(parsed)])
    else:
        lines = [*parsed.drawing().split("\n"), *map(str, parsed.clauses)]
        options.write_lines([*map(visible_line, lines), f"log10 probability: {parsed.log10:.4f}"])
