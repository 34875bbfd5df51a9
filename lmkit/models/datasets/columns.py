"""The columns that are added to a dataset, and the bounds on them that decide what is kept."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from lmkit.models.datasets.document_scorer import DocumentScores
from lmkit.runtime.errors import LmkitError

PERPLEXITY = "perplexity"

# By name. What has no value is not finite or, among names of models, None.
Table: TypeAlias = dict[str, np.ndarray]


@dataclass(frozen=True)
class Columns:
    """`models` holds their names, or just None for one that was given without a name."""

    models: tuple[str | None, ...]
    column: str
    plain: bool
    minimum: float | None
    maximum: float | None
    max_difference: float | None
    likeliest: str | None

    def __post_init__(self) -> None:
        low, high = self._range
        if not low <= high:
            raise LmkitError(f"no perplexity lies between {low:g} and {high:g}; raise the maximum")
        if len(self.models) == 1 and (self.max_difference, self.likeliest) != (None, None):
            raise LmkitError("a difference or a likeliest model takes two models or more")
        if self.max_difference is not None and math.isnan(self.max_difference):
            raise LmkitError("the greatest difference must be a number")
        if self.likeliest not in (None, *self.models):
            names = ", ".join(map(str, self.models))
            raise LmkitError(f"no model is named {self.likeliest!r}; name one of these: {names}")
        if len(set(self.names)) < len(self.names):
            raise LmkitError("two of the new columns would have one name; rename a model")

    @property
    def names(self) -> list[str]:
        """A `column` of the user's own opens every name, so that none need be taken already."""
        prefix = "" if self.column == PERPLEXITY else f"{self.column}_"
        measures = [self.column, *([f"{prefix}log10", f"{prefix}tokens"] if self.plain else [])]
        names = [
            measure if model is None else f"{measure}_{model}"
            for model in self.models
            for measure in measures
        ]
        return names + [f"{prefix}difference", f"{prefix}likeliest"] * (len(self.models) > 1)

    def of(self, scores: list[DocumentScores]) -> tuple[Table, np.ndarray]:
        """The columns of some documents, and which of those are kept."""
        values = []
        for each in scores:
            values.append(each.perplexity)
            if self.plain:
                values += [each.log10, each.tokens.astype(np.int64)]
        perplexity = scores[0].perplexity
        keep = np.ones(len(perplexity), bool)
        if (self.minimum, self.maximum) != (None, None):
            low, high = self._range
            keep &= (perplexity >= low) & (perplexity <= high)
        if len(scores) > 1:
            difference, likeliest = _difference(scores), self._likeliest(scores)
            values += [difference, likeliest]
            if self.max_difference is not None:
                keep &= difference <= self.max_difference
            if self.likeliest is not None:
                keep &= likeliest == self.likeliest
        return dict(zip(self.names, values, strict=True)), keep

    @property
    def _range(self) -> tuple[float, float]:
        return (
            -math.inf if self.minimum is None else self.minimum,
            math.inf if self.maximum is None else self.maximum,
        )

    def _likeliest(self, scores: list[DocumentScores]) -> np.ndarray:
        log10 = np.array([each.spelled for each in scores])
        is_possible = np.isfinite(log10).any(axis=0) & ~np.isnan(scores[0].perplexity)
        names = np.array([*self.models, None], object)
        return names[np.where(is_possible, log10.argmax(axis=0), -1)]


def _difference(scores: list[DocumentScores]) -> np.ndarray:
    """The first model's cross-entropy, less the lowest of the others' (Moore and Lewis, 2010).

    If one model pays for new words' letters, all do, or junk would seem to be like the others.
    """
    is_spelled = any(each.has_classes for each in scores)
    with np.errstate(divide="ignore", invalid="ignore"):
        first, *others = (
            -(each.spelled if is_spelled else each.log10) / each.tokens for each in scores
        )
        return np.where(np.isnan(scores[0].perplexity), np.nan, first - np.min(others, axis=0))
