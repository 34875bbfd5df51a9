"""The n-gram model: each token depends on the n - 1 before it. Order 1 is the bag of words."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

from lmkit.counts.smoothers import KNESER_NEY, Shorter, smoother, usual_name
from lmkit.counts.table import Counts, CountTable
from lmkit.engine.chain.backoff import BackoffTable
from lmkit.engine.chain.network import Chain
from lmkit.formats import model_file, signatures
from lmkit.formats.model_file import Contents
from lmkit.models.language_model import LanguageModel
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.runtime.progress import log
from lmkit.runtime.provenance import pickled_sources, traced
from lmkit.runtime.workspace import MEMORY, Workspace
from lmkit.text.tokens.chunks import START
from lmkit.text.tokens.custom import recorded
from lmkit.text.tokens.tokenizer import Text, Tokenizer
from lmkit.text.tokens.vocabulary import Vocabulary

if TYPE_CHECKING:
    from lmkit.engine.chain.compact.table import CompactTable
    from lmkit.models.ngram.decoder import Decoder
    from lmkit.models.ngram.listing import Ngram

FEW_WORDS = 1000
# The vectors of a model file, and the types that kernels may be given for each.
_ARRAY_TYPES = {
    "words": ["uint8"],
    "forms": ["uint8"],
    "slots": ["int32"],
    "written": ["uint8"],
    "weights": ["int64"],
    "levels": ["int64"],
    "word": ["uint32"],
    "first_child": ["uint32", "int64"],
    "fences": ["uint32"],
    "probability": ["float32"],
    "backoff": ["float32"],
    "parent_samples": ["uint32"],
    "sections": ["int64"],
    "checksums": ["uint64"],
    "pages": ["uint8"],
    "small_counts": ["uint8"],
    "large_counts": ["int64"],
}


class Recipe(NamedTuple):
    """How a model was made from its counts, so that it can be made again from more."""

    smoothing: str = KNESER_NEY
    fixed_vocabulary: bool = False  # so that `<unk>` stands for all other words of the text
    has_list: bool = False  # a frequency list is in it, with its misspellings and without capitals


class NgramModel(LanguageModel):
    """`counts` is None for a model that came as probabilities only."""

    kind = "ngram"
    needs_counts = False
    # Loads it again in another process, given its checksum.
    reopen: "Callable[[int], NgramModel] | None" = None

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        table: BackoffTable,
        counts: CountTable | None = None,
        recipe: Recipe = Recipe(),  # noqa: B008 (it cannot change)
    ) -> None:
        super().__init__(vocabulary, tokenizer)
        self.table, self.counts, self.recipe = table, counts, recipe
        self.network = self.chain = Chain(table, vocabulary, START)
        self._shorter: dict[int, Chain] = {}

    @classmethod
    def from_counts(
        cls,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        counts: CountTable,
        recipe: Recipe,
        prune: Sequence[int] = (),
        workspace: Workspace = MEMORY,
    ) -> "NgramModel":
        """A pruned model keeps no counts, as they would no longer be all of them."""
        from lmkit.counts.smoothing import smooth

        recipe = recipe._replace(smoothing=usual_name(recipe.smoothing))
        table, fell_back = smooth(counts, smoother(recipe.smoothing), prune, workspace)
        if fell_back:
            _notice_fallback(fell_back, counts)
        return cls(vocabulary, tokenizer, table, None if any(prune) else counts, recipe)

    @property
    def order(self) -> int:
        return self.chain.order

    @cached_property
    def has_classes(self) -> bool:  # type: ignore[override]
        """Numbered tokens have no spelling, and a set has no place for each word."""
        is_spelled = self.network is self.chain and not self.tokenizer.is_numbered
        return self.recipe.fixed_vocabulary and is_spelled

    @property
    def sizes(self) -> list[int]:
        """How many n-grams it stores of each length."""
        return self.table.trie.sizes

    def info(self) -> dict[str, Any]:
        facts: dict[str, Any] = {
            "model": self.kind,
            "order": self.order,
            "unit": self.tokenizer.unit,
            "tokenizer": self.tokenizer.label,
            "vocabulary": len(self.vocabulary.real_words),
        }
        if self.counts:
            unigrams = self.counts.level(1)
            facts["smoothing"] = self.recipe.smoothing
            facts["sentences"] = int(unigrams[START])
            facts["tokens"] = int(unigrams.sum()) - 2 * facts["sentences"]
        if self.is_compact:
            facts["layout"] = "compact"
        return facts | {"ngrams": self.sizes}

    def score(self, text: Text) -> float:
        if self.has_classes:
            written = self.tokenizer.spaced(text)
            folded = self.tokenizer.fold(written)
            shares = self.new_words.shares(written, folded).tolist()
            return self._score(folded.encode("utf-8", "surrogatepass")) + sum(shares)
        if not (type(text) is str and self.tokenizer.is_verbatim):
            text = self.tokenizer.prepare(text)
        return self._score(text.encode("utf-8", "surrogatepass"))

    @cached_property
    def _score(self) -> Callable[[bytes], float]:
        from lmkit.models.ngram.one_call import scorer

        return scorer(self.vocabulary.strings, self.table)

    def _chain_after(self, context: list[int]) -> Chain:
        """Add-k backs off to a uniform row, so a short context asks the model of a lower order."""
        order = len(context) + 1
        if order >= self.order or START in context or not self.counts:
            return self.chain
        if (smoothing := smoother(self.recipe.smoothing)).shorter is not Shorter.NOTHING:
            return self.chain
        if order not in self._shorter:
            from lmkit.counts.smoothing import smooth

            table, _ = smooth(self.counts.up_to(order), smoothing)
            self._shorter[order] = Chain(table, self.vocabulary, START)
        return self._shorter[order]

    def ngrams(self, length: int | None = None) -> "Iterator[Ngram]":
        """The stored n-grams of one length, or of all: shortest first, and then by their words."""
        from lmkit.models.ngram.listing import stored_ngrams

        return stored_ngrams(self.vocabulary, self.table, self.counts, length)

    @cached_property
    def decoder(self) -> "Decoder":
        """Scores a word at a time, from state to state."""
        from lmkit.models.ngram.decoder import Decoder

        return Decoder(self)

    @property
    def is_compact(self) -> bool:
        return self.table.is_compact

    @traced
    def save(self, path: Location, *, compact: bool | None = None) -> None:
        """Write the model file or, if the name ends in `.arpa` or is `-`, an ARPA file.

        A `compact` file is about a fifth the size: it rounds the weights, and keeps no counts.
        By default a model keeps the layout that it has.
        """
        require_layout(path, compact)
        if names_arpa(path):
            self._save_arpa(path)
        else:
            stored = self.in_layout(compact)
            if stored is self and self.is_compact:  # or its damage would be copied
                cast("CompactTable", self.table).verify()
            model_file.write(path, stored.to_contents(), signatures.LANGUAGE_MODEL)

    @traced
    def in_layout(self, compact: bool | None) -> "NgramModel":
        """The model as `save` would store it. A set of words has nothing to make compact."""
        if compact is None or compact == self.is_compact or self.needs_counts:
            return self
        table = _compact_layout().pack(self.table) if compact else self.table.unpacked()
        return NgramModel(self.vocabulary, self.tokenizer, table, None, self.recipe)

    def _save_arpa(self, path: Location) -> None:
        from lmkit.formats.ngram.arpa_writer import write_arpa

        write_arpa(path, self.vocabulary, self.table.unpacked())
        if not self.tokenizer.is_verbatim:
            log.warning(
                "ARPA keeps no counts, usual capitals or tokenizer: load %s with %s, "
                "and give other tools text that is already cut into tokens as this model cuts it.",
                "it" if path == files.STANDARD_OUTPUT else path,
                self.tokenizer.option,
            )

    def to_contents(self) -> Contents:
        arrays = self.vocabulary.to_arrays(with_usage=bool(self.counts)) | self.table.to_arrays()
        if self.counts:
            arrays["small_counts"], arrays["large_counts"] = self.counts.counts
        facts = {"kind": self.kind, "tokenizer": self.tokenizer.to_facts()}
        recipe = self.recipe._asdict()
        if (
            not self.recipe.has_list
        ):  # so that a file from before there were lists keeps its checksum
            del recipe["has_list"]
        return Contents(facts | {"recipe": recipe}, arrays | self.tokenizer.to_arrays())

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        """Raises ValueError or KeyError if the arrays do not make a model."""
        facts, arrays = contents
        for name in arrays.keys() & _ARRAY_TYPES:
            if arrays[name].ndim != 1 or arrays[name].dtype not in _ARRAY_TYPES[name]:
                raise ValueError(name)
        vocabulary = Vocabulary.from_arrays(arrays)
        is_compact = model_file.PAGES in arrays
        table = (_compact_layout() if is_compact else BackoffTable).from_arrays(arrays)
        trie, counts = table.trie, None
        if cls.needs_counts or "small_counts" in arrays:
            counts = CountTable(trie, Counts(arrays["small_counts"], arrays["large_counts"]))
            if is_compact or not counts.is_sound():
                raise ValueError
        if not (vocabulary.is_sound() and table.is_sound() and len(vocabulary) == trie.sizes[0]):
            raise ValueError
        recipe = Recipe(**facts.get("recipe", {}))
        return cls(vocabulary, recorded(facts["tokenizer"], arrays), table, counts, recipe)

    @cached_property
    def checksum(self) -> int:
        """The checksum that its model file has, or would have."""
        return model_file.checksum(self.to_contents())

    def detached(self) -> "NgramModel":
        """The same model, but pickled whole: for a process that cannot read its file."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), reopen=None)
        vars(twin).pop("decoder", None)  # which is pickled by way of its model
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        if self.reopen:
            return self.reopen, (self.checksum,)
        state = {"is_built_in": self.is_built_in, "tokenizer": self.tokenizer}
        return self.from_contents, (self.to_contents(),), state | pickled_sources(self)


def _compact_layout() -> "type[CompactTable]":
    from lmkit.engine.chain.compact.table import CompactTable

    return CompactTable


def names_arpa(path: Location) -> bool:
    return path == files.STANDARD_OUTPUT or files.format_suffix(path) == ".arpa"


def require_layout(path: Location, compact: bool | None) -> None:
    if compact and names_arpa(path):
        raise LmkitError("an ARPA file cannot be compact; give the model a name like small.lm")


def _notice_fallback(orders: list[int], counts: CountTable) -> None:
    """Only with plenty of words is it a sign that something is wrong."""
    is_usual = counts.trie.word_count < FEW_WORDS
    log.log(
        logging.INFO if is_usual else logging.WARNING,
        "Standard discounts are used at order %s, where they cannot be estimated. %s",
        ", ".join(map(str, orders)),
        "That is usual with a small vocabulary."
        if is_usual
        else "The text may hold duplicates, or lack its rare words.",
    )


def require_model(model: NgramModel) -> NgramModel:
    if not isinstance(model, NgramModel):
        raise LmkitError(f"expected a model from lmkit.load or lmkit.train, not {model!r:.60}")
    return model
