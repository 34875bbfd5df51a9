"""The options that commands share, and how they take text in and give results out."""

import functools
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from typing import TYPE_CHECKING, Any

import click

import lmkit
from lmkit.formats import signatures
from lmkit.runtime import decoding, files, outputs, provenance
from lmkit.text.corpus import nltk_corpora

if TYPE_CHECKING:
    from lmkit.models.language_model import Guess
    from lmkit.models.ngram.model import NgramModel

Command = Callable[..., Any]
Load = Callable[..., "NgramModel"]

MISTAKE = 2  # the exit status
_MODEL = "A language, such as german, a model file, an ARPA file or a binary file of KenLM."
# By the kind that a model file states: the class in `lmkit`, for all but language models.
MODEL_CLASSES = {
    "concept model": "ConceptModel",
    "grammar": "Grammar",
    "help finder": "HelpFinder",
    "topic model": "TopicModel",
    "trends": "Trends",
}

json_option = click.option("--json", "as_json", is_flag=True, help="Write JSON Lines.")
explain_option = click.option(
    "--explain", is_flag=True, help="Show the plan that gives the answer."
)
encoding_option = click.option(  # eager, as other options read their files in it
    "--encoding", metavar="NAME", is_eager=True, help="Of the files that are not UTF-8."
)
field_option = click.option(
    "--field", metavar="NAME", help="Where a dataset's records have their text.  [default: text]"
)
columns_option = click.option(
    "--columns", metavar="A,B", help="The table's columns, in order, by heading or by number."
)
output_option = click.option(
    "-o", "--output", metavar="FILE", required=True, help="A model file; ARPA if .arpa or -."
)


def _read_words(context: click.Context, _option: Any, paths: tuple[str, ...]) -> list[Any]:
    if not paths:
        return []
    from lmkit.text.tokens.word_list import read_own_words

    return [word for path in paths for word in read_own_words(path, context.params.get("encoding"))]


words_option = click.option(
    "--words",
    metavar="FILE",
    multiple=True,
    callback=_read_words,
    help="A list of your own words, or a Hunspell .dic.",
)
offensive_option = click.option("--allow-offensive", is_flag=True, help="Offer obscenities too.")
memory_option = click.option(
    "--memory", metavar="FILE", help="Where learned words are kept.  [default: in your data folder]"
)


def memory_path(memory: str | None) -> str:
    import platformdirs

    return memory or str(platformdirs.user_data_path("lmkit") / "keyboard.json")


def count_option(default: int) -> Callable[[Command], Command]:
    kind = click.IntRange(min=1)
    return click.option("-k", type=kind, default=default, show_default=True, help="How many.")


normalize_option = click.option(
    "--normalize",
    type=click.Choice(["ccnet"]),
    help="First put text in lower case, with digits as 0 and no accents, as CCNet does.",
)


def arpa_options(command: Command) -> Command:
    """For what an ARPA file does not say: how text is cut into its tokens."""
    tokenizer = click.option(
        "--tokenizer",
        metavar="NAME",
        help="For an ARPA or KenLM file: spaces (the default), unicode, words, ids, a SentencePiece "
        "model or a tokenizer.json. Or your module:function.",
    )
    unit = click.option("--unit", type=click.Choice(["word", "letter"]), help="For an ARPA file.")
    return tokenizer(normalize_option(unit(command)))


def _loading(model_option: Callable[[Command], Command], command: Command) -> Command:
    @model_option
    @arpa_options
    @functools.wraps(command)
    def with_model(
        tokenizer: Any, unit: Any, normalize: Any, model: str = "", **options: Any
    ) -> Any:
        def load(name: str | None = None, reads_text: bool = True) -> Any:
            from lmkit.models.ngram.loading import load_stored

            opener = lmkit.load if reads_text else load_stored
            return opener(name or model, tokenizer=tokenizer, unit=unit, normalize=normalize)

        return command(load=load, **options)

    return with_model


def model_options(command: Command) -> Command:
    """Gives a command `load`, which opens the model that the options name."""
    option = click.option("-m", "--model", default="english", show_default=True, help=_MODEL)
    return _loading(option, command)


def models_options(several: str) -> Callable[[Command], Command]:
    """Gives a command `models`, one name or more, and `load`, which opens one."""
    advice = f"{_MODEL} {several}  [default: english]"
    option = click.option(
        "-m", "--model", "models", multiple=True, default=["english"], help=advice
    )
    return functools.partial(_loading, option)


@dataclass(frozen=True)
class Input:
    """Text from the arguments, or else from a file or standard input."""

    words: tuple[str, ...]
    location: str
    encoding: str | None

    @classmethod
    def of(cls, arguments: tuple[str, ...], location: str | None, encoding: str | None) -> "Input":
        words = () if arguments == (files.STANDARD_INPUT,) else arguments
        return cls(words, location or files.STANDARD_INPUT, encoding)

    @property
    def argument(self) -> str | None:
        return " ".join(self.words) if self.words else None

    @property
    def is_standard_input(self) -> bool:
        return not self.words and self.location == files.STANDARD_INPUT

    def batches(self) -> Iterator[list[str]]:
        if nltk_corpora.is_named(self.location):
            return nltk_corpora.read_sentences(self.location)
        if self.argument is None:
            return decoding.line_batches(self.location, self.encoding)
        return iter([[self.argument]])

    def lines(self) -> Iterator[str]:
        return (line for batch in self.batches() for line in batch)


def text_options(command: Command) -> Command:
    """Gives a command `text`, an `Input`."""

    @click.argument("arguments", metavar="[TEXT]", nargs=-1)
    @click.option("-i", "--input", "location", metavar="FILE", help="Read the text from a file.")
    @encoding_option
    @functools.wraps(command)
    def with_text(
        arguments: tuple[str], location: str | None, encoding: str | None, **rest: Any
    ) -> Any:
        if arguments and location:
            raise click.UsageError("Give the text as an argument or with -i, not both.")
        return command(text=Input.of(arguments, location, encoding), **rest)

    return with_text


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """Without the options that the user left out, so that the library's defaults hold."""
    return {name: value for name, value in settings.items() if value is not None}


def claim(output: str, kind: outputs.Kind, *inputs: str | None) -> None:
    """Check, before the work starts, that the output may be written.

    One that is also an input is locked until the command ends, so that no update is lost.
    """
    for name in filter(None, inputs):
        provenance.record(files.expand(name))
    if output == files.STANDARD_OUTPUT and kind is signatures.LANGUAGE_MODEL:
        return
    outputs.check(output, kind)
    target = files.expand(output)
    if any(target.resolve() == files.expand(name).resolve() for name in filter(None, inputs)):
        click.get_current_context().with_resource(outputs.locked(output))


def write_lines(lines: Iterable[str]) -> None:
    sys.stdout.write("\n".join([*lines, ""]))
    sys.stdout.flush()


def write_json(records: Iterable[dict[str, Any]]) -> None:
    """JSON has no infinity, so the log of 0, say, is written as null."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode

    def line(record: dict[str, Any]) -> str:
        try:
            return encode(record)
        except ValueError:
            return encode(json.loads(json.dumps(record), parse_constant=lambda _: None))

    write_lines(map(line, records))


def plain(value: Any) -> Any:
    """Results as the dictionaries and lists of JSON."""
    if is_dataclass(value) or hasattr(value, "_asdict"):
        fields = vars(value) if is_dataclass(value) else value._asdict()
        return {name: plain(field) for name, field in fields.items()}
    return list(map(plain, value)) if isinstance(value, (list, tuple)) else value


def write_facts(facts: dict[str, Any], as_json: bool) -> None:
    if as_json:
        write_json([facts])
        return
    width = max(map(len, facts))
    write_lines(f"{name.replace('_', ' '):<{width}}  {shown(fact)}" for name, fact in facts.items())


def shown(value: Any) -> str:
    if isinstance(value, list):
        return " / ".join(map(shown, value))
    if isinstance(value, float):
        return f"{value:,.4f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def answer_lines(text: Input, answer: Callable[[str], "list[Guess]"], as_json: bool) -> None:
    """An argument gets a table of guesses; each line of a stream gets one line of them."""
    for line in text.lines():
        guesses = answer(line)
        if as_json:
            write_json([{"text": line, "guesses": plain(guesses)}])
        elif text.argument is None:
            write_lines(["\t".join(guess.text for guess in guesses)])
        else:
            write_guesses(guesses)


def write_guesses(guesses: "Iterable[Guess]") -> None:
    write_lines(f"{guess.probability:.4f}\t{guess.text}" for guess in guesses)
