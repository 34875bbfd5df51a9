"""`lmkit suggest`: completes a word, or predicts the next."""

import sys
from typing import Any

import click

import lmkit
from lmkit.cli import hints, options
from lmkit.cli.neural import neural_option
from lmkit.cli.options import Input, Load


@click.command()
@options.text_options
@options.model_options
@options.count_option(5)
@click.option("--keypad", metavar="DIGITS", help="The word goes on with these keys of a phone.")
@click.option("--whole", is_flag=True, help="Complete the whole entry, as a search box does.")
@options.words_option
@options.offensive_option
@neural_option
@options.json_option
def suggest(
    text: Input, load: Load, k: int, keypad: str | None, whole: bool, as_json: bool, **own: Any
) -> None:
    """Suggest the rest of a begun word or, after a space, the next word."""
    if whole and (keypad or own["words"] or own["neural"]):
        raise click.UsageError("--whole asks only the model; drop --keypad, --words and --neural.")
    hints.notice_file(text.words)
    model, keys = load(), lmkit.keypad(keypad or "")
    if keys and text.is_standard_input and sys.stdin.isatty():
        text = Input(("",), text.location, None)
    if whole:
        complete = lmkit.Keyboard(model, **own).complete
        options.answer_lines(text, lambda line: complete(line, k), as_json)
    elif model.tokenizer.unit == "letter" and not own["neural"]:
        options.answer_lines(text, lambda line: model.predict(line, k), as_json)
    else:
        keyboard = lmkit.Keyboard(model, **own)
        options.answer_lines(text, lambda line: keyboard.suggest(line, k, keys=keys), as_json)
