"""`lmkit concepts`: learns concepts, and names those of a text."""

from typing import TYPE_CHECKING, Any

import click

from lmkit.cli import options
from lmkit.cli.structure.document_models import UNKNOWN, Answer, Request, request_options
from lmkit.runtime.terminal import visible_line

if TYPE_CHECKING:
    from lmkit.models.concepts.model import Concept, ConceptModel
    from lmkit.models.language_model import Guess

SUMMARY = (
    "{concepts:,} concepts and {upper_concepts:,} above them, from {documents:,} documents "
    "with {words:,} words and {phrases:,} phrases"
)


@click.command()
@click.option(
    "-k",
    "--concepts",
    "k",
    type=click.IntRange(min=1),
    help="The most concepts to learn in layer 1 (by default 100), or to show for a text (5).",
)
@click.option("--whole", is_flag=True, help="A text is a whole document, however short.")
@click.option("--no-phrases", is_flag=True, default=None, help="Learn single words only.")
@request_options
def concepts(request: Request, k: int | None, whole: bool, **training: Any) -> None:
    """Learn the concepts behind some documents, or name those of a text.

    \b
    lmkit concepts articles/ -k 200 -o news.concepts
    lmkit concepts -m news.concepts "crude oil prices"
    """

    def answer(model: "ConceptModel", text: str) -> Answer:
        if request.explain:
            click.echo(model.pose(text, whole=whole).plan(), err=request.as_json)
        active, words = facts = model.interpret(text, k or 5, request.top, whole=whole)
        is_known = active or len(model.pose(text).evidence.items)
        return Answer(
            options.plain(facts),
            [(each.probability, each.concept, each.text) for each in active],
            "No concept stands out in this text." if is_known else UNKNOWN,
            (f"predicts: {_joined(words)}",) if words else (),
        )

    request.check(training)
    settings = {"concepts": k, "phrases": not training.pop("no_phrases", False)}
    request.run("concept model", training | settings, SUMMARY, _list, answer)


def _list(model: "ConceptModel", request: Request) -> None:
    def line(concept: "Concept") -> str:
        children = " ".join(map(str, list(concept.children)[: request.top]))
        columns = f"{concept.number}\t{concept.share:.1%}\t{_joined(concept.words)}"
        return f"{columns}\t-> {children}" if children else columns

    if request.as_json:
        options.write_json(map(options.plain, model.concepts(request.top)))
    else:
        options.write_lines(map(line, model.concepts(request.top)))


def _joined(words: "list[Guess]") -> str:
    return visible_line(", ".join(word.text for word in words))
