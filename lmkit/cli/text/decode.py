"""`lmkit decode`: turns the output of a speech or handwriting network into text."""

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import lmkit
from lmkit.cli import options
from lmkit.cli.options import Load
from lmkit.runtime import decoding, files
from lmkit.runtime.errors import LmkitError

if TYPE_CHECKING:
    from lmkit.channel.ctc.transcripts import Transcript
    from lmkit.formats.utterances import Recognized, Utterance

MakeDecoder = Callable[[tuple[str, ...]], "lmkit.CtcDecoder"]


def _label_or_index(_context: click.Context, _option: Any, value: str | None) -> str | int | None:
    return int(value) if value and re.fullmatch(r"-?\d{1,9}", value) else value


def _read_phrases(context: click.Context, _option: Any, paths: tuple[str, ...]) -> list[str]:
    from lmkit.text.tokens.word_list import read_phrases

    return [each for path in paths for each in read_phrases(path, context.params.get("encoding"))]


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--labels", metavar="PATH", help="A model's folder, a vocab.json or a tokens.txt.")
@options.model_options
@click.option("--no-model", is_flag=True, help="Use no language model.")
@click.option(
    "--words",
    metavar="FILE",
    multiple=True,
    callback=_read_phrases,
    help="Your own words and phrases to favour, one a line.",
)
@options.count_option(1)
@click.option(
    "--blank",
    metavar="LABEL",
    callback=_label_or_index,
    help="A label or its index; or first or last, for one more column.",
)
@click.option(
    "--space", metavar="LABEL", callback=_label_or_index, help="A label or its index; '' for none."
)
@click.option("--weight", type=float, help="Of the language model.")
@click.option("--bonus", type=float, help="For each word, in nats.")
@click.option("--beam", type=click.IntRange(min=1), help="How many hypotheses to keep at a frame.")
@click.option(
    "--tune",
    metavar="FILE",
    help="Print the weight and bonus that best give these transcripts, one a line.",
)
@options.encoding_option
@options.json_option
def decode(
    paths: tuple[str, ...],
    labels: str | None,
    load: Load,
    no_model: bool,
    k: int,
    tune: str | None,
    encoding: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Turn a speech or handwriting network's output into text.

    A FILE is .npy or .npz, with logits or probabilities as frames by labels. Each utterance gets a
    line. If the folder of --labels has a language model, that is the default.
    """
    from lmkit.channel.ctc.alphabet import read_alphabet
    from lmkit.formats.utterances import read_utterances

    is_named = click.get_current_context().get_parameter_source("model") != ParameterSource.DEFAULT
    if no_model and is_named:
        raise click.UsageError("Give -m or --no-model, not both.")

    @functools.cache
    def make(stored: tuple[str, ...]) -> "lmkit.CtcDecoder":
        if not (source := labels or stored):
            raise click.UsageError("Name the recognizer's labels with --labels.")
        published = read_alphabet(source, settings["blank"], settings["space"]).model
        lm = None if no_model else load(None if is_named else published)
        return lmkit.CtcDecoder(source, lm, **options.given(settings))

    if tune:
        _tune(make, list(map(read_utterances, paths)), _references(tune, encoding), as_json)
        return
    for file in map(read_utterances, paths):
        _transcribe(make(file.labels), file.utterances, k, as_json)


def _transcribe(
    decoder: "lmkit.CtcDecoder", utterances: "list[Utterance]", k: int, as_json: bool
) -> None:
    from lmkit.runtime.parallel.threads import in_order

    def transcripts(utterance: "Utterance") -> "list[Transcript]":
        name, frames = utterance
        try:
            return decoder.candidates(frames, k)
        except LmkitError as error:
            raise LmkitError(f"{name}: {error}") from None

    for (name, _), found in zip(utterances, in_order(transcripts, utterances), strict=True):
        if as_json:
            others = {"candidates": list(map(_record, found))} if k > 1 else {}
            options.write_json([{"name": name} | _record(found[0]) | others])
        elif k > 1:
            options.write_lines(f"{name}\t{each.probability:.4f}\t{each.text}" for each in found)
        else:
            options.write_lines([found[0].text])


def _record(transcript: "Transcript") -> dict[str, Any]:
    fields = "text", "probability", "words"
    return {field: options.plain(getattr(transcript, field)) for field in fields}


def _references(location: str, encoding: str | None) -> list[str]:
    from lmkit.formats.utterances import read_utterances

    if files.format_suffix(location) == ".npz":
        return list(read_utterances(location).texts)
    return [line for batch in decoding.line_batches(location, encoding) for line in batch]


def _tune(
    make: MakeDecoder, recognized: "list[Recognized]", references: list[str], as_json: bool
) -> None:
    if len({file.labels for file in recognized}) > 1:
        raise LmkitError("the files have different labels; tune for one recognizer at a time")
    many = [frames for file in recognized for _, frames in file.utterances]
    while len(references) > len(many) and not references[-1].strip():
        references.pop()
    tuned = make(recognized[0].labels).tune(many, references)
    if as_json:
        options.write_json([{"weight": tuned.weight, "bonus": tuned.bonus}])
    else:
        options.write_lines([f"--weight {tuned.weight:.3g} --bonus {tuned.bonus:.3g}"])
