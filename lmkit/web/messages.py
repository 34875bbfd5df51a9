"""What the API takes and gives. FastAPI checks requests by these, and describes them in OpenAPI."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MOST_BYTES = 1 << 20  # of a request's body
MOST_CHARACTERS = 50_000
MOST_GUESSES = 100
MOST_BLANKS = 10


class Message(BaseModel):
    """Results are read by their fields' names, and a misspelled field is not passed over."""

    model_config = ConfigDict(from_attributes=True, extra="forbid")


class Problem(Message):
    detail: str


class Text(Message):
    text: Annotated[str, Field(max_length=MOST_CHARACTERS)]


class Question(Text):
    k: Annotated[int, Field(ge=1, le=MOST_GUESSES, description="How many guesses.")] = 5


class Typing(Question):
    after: Annotated[str, Field(max_length=MOST_CHARACTERS, description="After the caret.")] = ""
    began: Annotated[
        str | None,
        Field(max_length=MOST_CHARACTERS, description="`text`, when the typing there began."),
    ] = None


class Place(Text):
    sentence: Annotated[int, Field(ge=0, description="From 0, among those of `score`.")] = 0
    place: Annotated[int, Field(ge=0, description="From 0, among that sentence's tokens.")] = 0


Pixels = Annotated[float, Field(ge=1, le=50_000)]


class Sizes(Message):
    sizes: Annotated[
        list[tuple[Pixels, Pixels]],
        Field(description="Each variable's width and height, in order."),
    ]


class Evidence(Message):
    given: Annotated[dict[str, str], Field(description="The state of each observed variable.")] = {}


class Guess(Message):
    text: str
    probability: float


class Guesses(Message):
    guesses: list[Guess]


class Offer(Guess):
    rest: Annotated[str, Field(description="The start of `after`, which is replaced too.")]
    insertion: Annotated[str, Field(description="What replaces `begun` and `rest`.")]
    then: Annotated[
        dict[str, str], Field(description="By the next key: what replaces the last space.")
    ]


class Suggestions(Message):
    guesses: list[Offer]
    begun: Annotated[str, Field(description="The end of the text, which a guess replaces.")]


class Unknown(Message):
    start: Annotated[int, Field(description="In code points, as is `end`.")]
    end: int
    original: str
    alternatives: list[Guess]


class Edit(Unknown):
    replacement: str
    probability: float


class Unchecked(Message):
    start: int
    end: int
    reason: Annotated[str, Field(description="`foreign`, or `not prose` as code or an address is.")]


class Correction(Message):
    text: str
    edits: list[Edit]
    unknown: list[Unknown]
    unchecked: list[Unchecked]


Log10 = Annotated[float | None, Field(description="Null for a probability of zero.")]


class TokenScore(Message):
    text: str
    log10: Log10
    stored: Annotated[int, Field(description="The length of the stored n-gram that was used.")]
    known: bool


class Score(Message):
    score: Log10
    sentences: list[list[TokenScore]]
    spelled: Annotated[
        bool, Field(description="Whether an unknown word's score counts its letters.")
    ]


class Arrow(Message):
    parent: str
    child: str
    curve: Annotated[list[tuple[float, float]], Field(description="The points of cubic Béziers.")]
    head: list[tuple[float, float]]


class Layout(Message):
    width: float
    height: float
    boxes: Annotated[dict[str, list[float]], Field(description="x, y, width and height.")]
    arrows: list[Arrow]


class Card(Message):
    title: str
    notes: list[str]


class WordNetwork(Message):
    name: str
    is_derived: Annotated[bool, Field(description="False for the one that the model scores with.")]
    log10: Log10
    cards: dict[str, Card]
    layout: Layout
    chosen: Annotated[str | None, Field(description="The token's card.")]


class Explanation(Message):
    networks: list[WordNetwork]
    expected: list[Guess]


class Variable(Message):
    name: str
    states: list[str]
    parents: list[str]


class Network(Message):
    name: str
    variables: list[Variable]


class Posteriors(Message):
    given: Annotated[dict[str, str], Field(description="As the network spells its states.")]
    posteriors: Annotated[
        dict[str, dict[str, float]], Field(description="Of each variable that is not observed.")
    ]
