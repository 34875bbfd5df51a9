"""The API's routes. Each hands a request to the library and its answer back; none opens a file."""

import asyncio
import functools
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, HTTPException

from lmkit.channel.corrector.corrector import DEFAULT_CONFIDENCE, Corrector
from lmkit.channel.keyboard.caret import begun_word
from lmkit.channel.keyboard.keyboard import Keyboard
from lmkit.display.layout import lay_out
from lmkit.engine.general.network import Network
from lmkit.engine.variables import listing
from lmkit.models.language_model import BLANK
from lmkit.models.ngram.model import NgramModel
from lmkit.models.word_networks import WordNetworks
from lmkit.runtime import memory
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError
from lmkit.web import messages
from lmkit.web.messages import MOST_BLANKS, Evidence, Place, Question, Sizes, Text, Typing

_SAMPLE = "How can I phome my phoen? How can I pho"


class _Routes(APIRouter):
    """Runs each request on a worker thread, and keeps its memory reserved until it ends.

    FastAPI's own way costs more than a short request does: it uses a thread a second time, to
    validate the response, and its forty threads contend for the interpreter lock.
    """

    def add_api_route(self, path: str, endpoint: Callable[..., Any], **settings: Any) -> None:
        @functools.wraps(endpoint)
        async def on_a_thread(**arguments: Any) -> Any:
            with memory.request():
                return await asyncio.to_thread(endpoint, **arguments)

        super().add_api_route(path, on_a_thread, **settings)


def language_routes(
    model: NgramModel, confidence: float = DEFAULT_CONFIDENCE, **own: Any
) -> APIRouter:
    """`own` is for the keyboard and the corrector: `words`, `allow_offensive` and `neural`."""
    routes = _Routes(tags=["language"])
    keyboard, corrector = Keyboard(model, **own), Corrector(model, confidence=confidence, **own)
    networks = WordNetworks(model)
    allow_offensive = own.get("allow_offensive", False)

    @routes.get("/model")
    def describe_model() -> dict[str, Any]:
        """The model's kind, order and size."""
        return model.info()

    @routes.post("/suggest", response_model=messages.Suggestions)
    def suggest(asked: Typing) -> Any:
        """The rest of a begun word or, after a space, the next word."""
        offers = keyboard.offer(asked.text, asked.after, asked.k, began=asked.began)
        return {"begun": begun_word(asked.text), "guesses": offers}

    @routes.post("/complete", response_model=messages.Guesses)
    def complete(asked: Question) -> Any:
        """The likeliest whole entries that begin so, for a search box."""
        return {"guesses": keyboard.complete(asked.text, asked.k)}

    @routes.post("/correct", response_model=messages.Correction)
    def correct(asked: Text) -> Any:
        """The text with its spelling corrected, and each edit with its alternatives."""
        correction, unchecked = corrector.review(asked.text)
        return {**vars(correction), "unchecked": unchecked}

    @routes.post("/score", response_model=messages.Score)
    def score(asked: Text) -> Any:
        """The log10 probability of the text, and of each token given those before it."""
        score, sentences = model.score(asked.text), model.score_tokens(asked.text)
        return {"score": score, "sentences": sentences, "spelled": model.has_classes}

    @routes.post("/explain", response_model=messages.Explanation)
    def explain(asked: Place) -> Any:
        """The networks of one token's sentence, laid out, and what was expected in its place."""
        place = asked.text, asked.sentence, asked.place
        return {
            "networks": networks.around(*place),
            "expected": networks.expected(*place, allow_offensive),
        }

    @routes.post("/predict", response_model=messages.Guesses)
    def predict(asked: Question) -> Any:
        """The likeliest next tokens, which may be the end of the sentence or the unknown word."""
        return {"guesses": model.predict(asked.text, asked.k, allow_offensive=allow_offensive)}

    @routes.post("/fill", response_model=messages.Guesses)
    def fill(asked: Question) -> Any:
        """The likeliest ways to put a word in each lone `_`."""
        if model.tokenizer.prepare(asked.text).split().count(BLANK) > MOST_BLANKS:
            raise LmkitError(f"a request may hold {MOST_BLANKS} blanks; for more, use `lmkit fill`")
        return {"guesses": model.fill(asked.text, asked.k, allow_offensive=allow_offensive)}

    for warm_up in (suggest, correct, score, predict):  # so that no user waits for the compiler
        with suppress(ImpossibleEvidenceError):  # an unsmoothed model may rule the sample out
            warm_up(Typing(text=_SAMPLE))
    with suppress(LmkitError):  # without Graphviz, the other routes still serve
        explain(Place(text=_SAMPLE))
    with suppress(LmkitError):  # as they do for a probing file, which cannot list its entries
        complete(Question(text=_SAMPLE))
    return routes


def network_routes(networks: Mapping[str, Network]) -> APIRouter:
    routes = _Routes(tags=["networks"])
    missing: dict[int | str, Any] = {404: {"model": messages.Problem}}

    def named(name: str) -> Network:
        if name not in networks:
            raise HTTPException(404, f"no network is named {name!r:.60}; use {listing(networks)}")
        return networks[name]

    @routes.get("/networks")
    def list_networks() -> list[messages.Network]:
        """The networks that the server was started with."""
        return [
            messages.Network(name=name, variables=_variables(network))
            for name, network in networks.items()
        ]

    @routes.post("/networks/{name}", responses=missing)
    def ask(name: str, evidence: Evidence) -> messages.Posteriors:
        """The posterior of every variable, given the evidence."""
        network = named(name)
        posteriors = network.marginals(evidence.given)
        observed = ((network.variables[each], state) for each, state in evidence.given.items())
        given = {each.name: each.states[each.number(state)] for each, state in observed}
        return messages.Posteriors(given=given, posteriors=posteriors)

    @routes.post("/networks/{name}/layout", response_model=messages.Layout, responses=missing)
    def layout(name: str, cards: Sizes) -> Any:
        """Where cards of these sizes go, and the way of each arrow around them."""
        parents = named(name).parents
        if len(cards.sizes) != len(parents):
            raise LmkitError(f"give a size for each of the {len(parents)} variables")
        return lay_out(dict(zip(parents, cards.sizes, strict=True)), parents)

    for network in list(networks.values())[:1]:  # as above
        network.query(next(iter(network.variables)))
    return routes


def _variables(network: Network) -> list[messages.Variable]:
    return [
        messages.Variable(name=name, states=list(network.variables[name].states), parents=parents)
        for name, parents in network.parents.items()
    ]
