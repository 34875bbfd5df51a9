"""`lmkit topics`: finds topics."""

from typing import TYPE_CHECKING, Any

import click

from lmkit.cli import options
from lmkit.cli.structure.document_models import Answer, Request, request_options
from lmkit.runtime.terminal import visible_line

if TYPE_CHECKING:
    from lmkit.models.topics.model import TopicModel

SUMMARY = (
    "{topics:,} topics from {documents:,} documents, with {tokens:,} tokens of {words:,} words; "
    "coherence {coherence:.3f}"
)


@click.command()
@click.option(
    "-k",
    "--topics",
    "k",
    type=click.IntRange(min=1),
    help="How many topics to learn (by default up to 50, by the corpus), or to show for a text (5).",
)
@click.option("--alpha", type=float, help="Less for fewer topics in a document.  [default: 0.1]")
@click.option("--eta", type=float, help="Less for fewer words in a topic.  [default: 0.01]")
@click.option("--sweeps", type=click.IntRange(min=1), help="Passes.  [default: 130 to 1,000]")
@request_options
def topics(request: Request, k: int | None, **training: Any) -> None:
    """Find the topics of some documents, or those of a new text.

    \b
    lmkit topics articles/ -k 20 -o news.topics
    lmkit topics -m news.topics "Wheat prices rose after the drought"
    """

    def answer(model: "TopicModel", text: str) -> Answer:
        if request.explain:
            click.echo(model.pose(text).plan(), err=request.as_json)
        shares = model.infer(text, k or 5)
        found = [(share.probability, share.topic, share.text) for share in shares]
        return Answer({"topics": options.plain(shares)}, found)

    request.check(training)
    request.run("topic model", training | {"topics": k}, SUMMARY, _list, answer)


def _list(model: "TopicModel", request: Request) -> None:
    if request.as_json:
        options.write_json(map(options.plain, model.topics(request.top)))
        return
    options.write_lines(
        f"{number}\t{share:.1%}\t{visible_line(' '.join(word.text for word in words))}"
        for number, share, _, words in model.topics(request.top)
    )
