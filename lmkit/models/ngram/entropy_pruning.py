"""Entropy pruning (Stolcke, 1998) of a finished model, down to a given size."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from lmkit.counts.entropy import PruningOrder
from lmkit.formats import model_file
from lmkit.formats.ngram.arpa_writer import write_arpa
from lmkit.models.ngram.model import NgramModel, names_arpa, require_layout, require_model
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.runtime.provenance import traced
from lmkit.runtime.workspace import parse_size

CLOSE_ENOUGH = 0.98  # of the bytes allowed
MOST_TRIES = 8


@traced
def prune(
    model: NgramModel,
    size: float | str,
    *,
    saved_as: Location = "model.lm",
    compact: bool | None = None,
) -> NgramModel:
    """Drop the n-grams that matter least, until at most `size` is left. All words stay.

    A number counts n-grams. A size with a unit, as in "20MB", is that of the file, in the format
    that the name `saved_as` stands for, and `compact` as for `save`. A model that is small enough
    loses nothing.
    """
    words, ngrams = len(require_model(model).vocabulary), sum(model.table.trie.sizes)
    require_layout(saved_as, compact)
    if compact is None:
        compact = model.is_compact and not names_arpa(saved_as)
    limit, in_ngrams = _limit(size)
    # No format takes less than a byte for an n-gram, which spares writing out a large model.
    if ngrams <= limit:
        whole = model.in_layout(compact)
        if in_ngrams or _bytes(whole, saved_as) <= limit:
            return whole
    if model.needs_counts:
        raise LmkitError("a set of words has only its words; train it with a smaller --vocabulary")
    if in_ngrams and limit < words:
        raise _too_small(f"{words:,} n-grams")
    ranking = PruningOrder(model.table.unpacked(), sums_to_one=bool(model.counts))

    def best(count: int) -> NgramModel:
        smaller = NgramModel(
            model.vocabulary, model.tokenizer, ranking.best(count), None, model.recipe
        )
        return smaller.in_layout(compact)

    return best(limit) if in_ngrams else _fitting(best, range(words, ngrams + 1), limit, saved_as)


def _limit(size: float | str) -> tuple[int, bool]:
    """The number, and whether it counts n-grams rather than bytes."""
    try:
        return int(float(size)), True
    except (TypeError, ValueError, OverflowError):
        return parse_size(str(size), "the size"), False


def _fitting(
    best: Callable[[int], NgramModel], counts: range, limit: int, name: Location
) -> NgramModel:
    """Nearly the largest model that fits. Bytes grow about evenly with n-grams, so interpolate."""
    low, high, fitting = counts.start, counts.stop, best(counts.start)
    least = used = _bytes(fitting, name)
    if least > limit:
        raise _too_small(f"{least:,} bytes")
    each = 16.0  # bytes for an n-gram, at a first guess
    for _ in range(MOST_TRIES):
        if high - low <= 1 or limit - used <= (1 - CLOSE_ENOUGH) * (limit - least):
            break
        count = low + int((limit - used) * (1 + CLOSE_ENOUGH) / 2 / each)
        count = min(max(count, low + 1), high - 1)
        tried = best(count)
        size = _bytes(tried, name)
        each = max((size - used) / (count - low), 1)
        if size <= limit:
            low, used, fitting = count, size, tried
        else:
            high = count
    return fitting


def _bytes(model: NgramModel, name: Location) -> int:
    is_arpa, ending = names_arpa(name), files.expand(name).suffix.lower()
    if not is_arpa and ending not in files.COMPRESSIONS:
        return model_file.size(model.to_contents())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"trial{ending}")
        if is_arpa:
            write_arpa(path, model.vocabulary, model.table)
        else:
            model_file.write(path, model.to_contents())
        # gzip records the name of the file, which may be longer.
        return path.stat().st_size + 256 * (ending == ".gz")


def _too_small(least: str) -> LmkitError:
    return LmkitError(
        f"the model's words alone take {least}; allow that much (a bare number counts n-grams, and "
        "20MB bytes), or train with a smaller --vocabulary"
    )
