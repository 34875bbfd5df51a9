"""The likeliest text, by P(words) P(frames | words), summed over all the alignments of CTC.

    frames ─▶ evidence ─▶ lattice ─▶ engine query on a machine ─▶ transcripts

A long input is decoded a window at a time, so a stream needs no more memory than a sentence does.
"""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from numbers import Real
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np

from lmkit.channel.ctc import tuning
from lmkit.channel.ctc.alphabet import read_alphabet
from lmkit.channel.ctc.characters import Reading, folded
from lmkit.channel.ctc.evidence import lattice_of
from lmkit.channel.ctc.frames import log_likelihoods
from lmkit.channel.ctc.labels import Labels
from lmkit.channel.ctc.lexicon import Lexicon, no_model
from lmkit.channel.ctc.machine import NO_WORD, CtcMachine
from lmkit.channel.ctc.phrases import Phrases
from lmkit.channel.ctc.transcripts import Speller, Stretch, Transcript, Word
from lmkit.channel.lexicon.language import as_words
from lmkit.engine.chain.automaton import Contexts
from lmkit.engine.chain.ngram_counts import ROOT
from lmkit.engine.chain.separation import best_together
from lmkit.engine.query import Assignment, Query
from lmkit.engine.sequences.lattice import Lattice
from lmkit.engine.sequences.network import Aligned, Alignments, Transducer
from lmkit.engine.sequences.unfolding import NO_BEAM, Beam
from lmkit.models.ngram import english
from lmkit.models.ngram.loading import load
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.errors import LmkitError, require_positive
from lmkit.runtime.files import Location
from lmkit.runtime.parallel.threads import Result, batched, in_order

WEIGHT, BONUS, BEAM = 1.3, -1.0, 400
BONUS_ALONE = -1.5  # with no model to make words cost, every doubtful space would be written
MARGIN, LABEL_MARGIN = 15.0, 9.0  # nats, with that beam
WINDOW = 1000  # frames. It ends where the path is surest, among the frames of CUT
CUT = 700, 900
OWN_PHRASE = 1e-4  # the probability that a phrase of the user's is raised to,
LEAST_FAVOUR = 2.0  # if that raises it by at least so many nats
WIDER = 20
FRAMES_PER_TASK = 2000
_FOLDERS: Any = object()


class _Window(NamedTuple):
    stretches: list[tuple[Stretch, float]]  # the k best, with their posteriors
    frames: int  # that they cover
    rest: Transducer


class CtcDecoder:
    """Turns the output of a network that was trained with CTC into text.

    `labels` name its columns: a list, a `vocab.json` or a model's folder. `lm` is a model, its name,
    or None for none; by default the folder's own, or else `english`. `words` are the user's own
    words and phrases, which are favoured. `weight` is the model's against the frames, `bonus` is for
    each word, in nats, and `beam` is how many hypotheses a frame keeps, or None for all.
    """

    def __init__(
        self,
        labels: Labels,
        lm: NgramModel | Location | None = _FOLDERS,
        *,
        words: Iterable[str] = (),
        blank: int | str | None = None,
        space: int | str | None = None,
        weight: float = WEIGHT,
        bonus: float | None = None,
        beam: int | None = BEAM,
    ) -> None:
        self.alphabet = read_alphabet(labels, blank, space)
        lm = self.alphabet.model or english.NAME if lm is _FOLDERS else lm
        lm = getattr(lm, "lm", lm)  # of a `lmkit.kenlm.Model`
        self.lm = lm if lm is None or isinstance(lm, NgramModel) else load(lm)
        self.words = [" ".join(each.split()) for each in as_words(words) if each.strip()]
        self.beam = None if beam is None else require_positive("beam", beam)
        self._prepare()
        self._weigh(weight, (BONUS if self.lm else BONUS_ALONE) if bonus is None else bonus)

    def _prepare(self) -> None:
        lm, reading = self.lm, Reading(self.alphabet, self.lm)
        if lm and lm.network is not lm.chain:
            raise LmkitError("a set of words has no next word; train an n-gram model")
        self._model = lm.chain.transducer if lm else Transducer.of(Contexts(no_model()), [])
        self._lexicon = (
            Lexicon.of(lm, reading.words) if lm and reading.is_of_words else Lexicon.empty()
        )
        self._characters, self._texts = reading.characters(), [*self.alphabet.texts, " "]
        self._shortfalls = dict.fromkeys(map(folded, self.words), 0.0)
        if lm and self.words and lm.tokenizer.label != "ids":
            empty, *logs = lm.pose_lines(
                ["", *map(reading.in_case, self.words)], spelled=True
            ).run()
            shortfalls = np.minimum(math.log(OWN_PHRASE) - math.log(10) * (logs - empty), 200)
            self._shortfalls = dict(zip(map(folded, self.words), shortfalls, strict=True))

    def _weigh(self, weight: float, bonus: float) -> None:
        if (
            not all(isinstance(each, Real) and abs(each) <= 100 for each in (weight, bonus))
            or weight < 0
        ):
            raise LmkitError(
                f"the weight is a number from 0 to 100 and the bonus from -100 to 100, not "
                f"{weight!r} and {bonus!r}"
            )
        self.weight, self.bonus = float(weight), float(bonus)
        bonuses = {text: max(weight * gap, LEAST_FAVOUR) for text, gap in self._shortfalls.items()}
        phrases, settings = Phrases.of(bonuses), np.array([self.weight, self.bonus])
        model = self._model.machine.owned[0]
        machine = CtcMachine(self._characters, self._lexicon, phrases, model, settings)
        start = [self.alphabet.blank, NO_WORD, ROOT, phrases.start, *self._model.start]
        self._label_beam = beam = NO_BEAM
        if self.beam:
            wider = math.log(self.beam / BEAM)
            beam = Beam(self.beam, max(MARGIN + 2 * wider, 4.0), narrowing=1.0)
            self._label_beam = Beam(self.beam, max(LABEL_MARGIN + wider, 3.0))
        self._network = Transducer.of(machine, start, beam)

    def decode(self, frames: Any) -> Transcript:
        """`frames` has a row for each, of logits, log probabilities or probabilities."""
        return self.candidates(frames, 1)[0]

    def candidates(self, frames: Any, k: int = 5) -> list[Transcript]:
        """The k likeliest transcripts, likeliest first; or fewer, if all others are far behind."""
        logs, k = log_likelihoods(frames, self.alphabet), require_positive("k", k)
        found = self._candidates(logs, k)
        if len(found) < k and self.beam:  # a clear input has few rivals in the beam
            found = self._varied(self.weight, self.bonus, WIDER * self.beam)._candidates(logs, k)
        return found

    def decode_batch(self, many: Iterable[Any]) -> list[Transcript]:
        """`decode` of each, on all cores."""
        if not isinstance(many, Iterable) or getattr(many, "ndim", 3) == 2:
            raise LmkitError("expected a list of utterances; for one, use `decode`")

        def decoded(task: list[tuple[int, Any]]) -> list[Transcript]:
            return [_of_utterance(self.decode, *each) for each in task]

        tasks = batched(enumerate(many), lambda each: length_hint(each[1], 1), FRAMES_PER_TASK)
        return [each for some in in_order(decoded, tasks) for each in some]

    def stream(self) -> "Stream":
        """For frames that come a piece at a time."""
        return Stream(self)

    def tune(self, many: Iterable[Any], references: Iterable[str]) -> "CtcDecoder":
        """A decoder with the `weight` and `bonus` that make the fewest word errors in some examples."""
        read, wanted = partial(log_likelihoods, alphabet=self.alphabet), as_words(references)
        logs = [_of_utterance(read, *each) for each in enumerate(many)]
        if not logs or len(logs) != len(wanted):
            raise LmkitError(
                f"give a reference for each utterance, not {len(wanted)} for {len(logs)}"
            )

        def errors(weight: float, bonus: float) -> int:
            found = self._varied(weight, bonus, self.beam).decode_batch(logs)
            return sum(map(tuning.word_errors, (each.text for each in found), wanted))

        return self._varied(*tuning.best_settings(errors, self.weight, self.bonus), self.beam)

    def pose(self, frames: Any, k: int = 1) -> Query[Lattice, Aligned]:
        """The engine query behind `candidates`, for an input of one window."""
        lattice, _ = lattice_of(
            log_likelihoods(frames, self.alphabet), self.alphabet.blank, self._label_beam, True
        )
        return Query(self._network, lattice, Alignments(k))

    def _varied(self, weight: float, bonus: float, beam: int | None) -> "CtcDecoder":
        twin = object.__new__(CtcDecoder)
        vars(twin).update(vars(self), beam=beam)
        twin._weigh(weight, bonus)
        return twin

    def _candidates(self, logs: np.ndarray, k: int) -> list[Transcript]:
        windows = [each.stretches for each in self._windows(logs, self._network, 0, k, True)]
        if len(windows) == 1:
            return [Transcript(self._texts, [stretch], p) for stretch, p in windows[0]]
        rankings = ([Assignment({"": i}, p) for i, (_, p) in enumerate(each)] for each in windows)
        return [
            Transcript(self._texts, [w[i][0] for w, i in zip(windows, ranks, strict=True)], p)
            for ranks, p in best_together(rankings, k)
        ]

    def _windows(
        self, logs: np.ndarray, network: Transducer, first: int, k: int, is_last: bool
    ) -> Iterator[_Window]:
        """Of frames that are numbered from `first`. Unless they are the last, some are left over."""
        while self.beam and len(logs) > WINDOW:
            yield (window := self._window(logs[:WINDOW], network, first, k, False))
            logs, network, first = logs[window.frames :], window.rest, first + window.frames
        if is_last:
            yield self._window(logs, network, first, k, True)

    def _window(
        self, logs: np.ndarray, network: Transducer, first: int, k: int, is_last: bool
    ) -> _Window:
        lattice, frames = lattice_of(logs, self.alphabet.blank, self._label_beam, is_last)
        cut = None
        if not is_last:
            start, stop = frames.searchsorted(CUT).tolist()
            cut = range(start, stop + 1)
        alignments, end, rest = Query(network, lattice, Alignments(k, cut)).run()
        numbered = frames[: end + 1] + first
        stretches = [
            (Stretch(lattice.word[options], numbered, positions - 1, confidences), probability)
            for probability, options, positions, confidences in alignments
        ]
        return _Window(stretches, int(frames[end]), rest)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()
        self._weigh(self.weight, self.bonus)

    def __repr__(self) -> str:
        return f"CtcDecoder(weight={self.weight:g}, bonus={self.bonus:g}, beam={self.beam})"


def _of_utterance(work: Callable[[Any], Result], index: int, frames: Any) -> Result:
    try:
        return work(frames)
    except LmkitError as error:
        raise type(error)(f"the utterance at index {index}: {error}") from None


class Stream:
    """Gives the words that `decode` would give for all the frames together."""

    def __init__(self, decoder: CtcDecoder) -> None:
        self._decoder = decoder
        self._restart()

    def _restart(self) -> None:
        decoder = self._decoder
        self._network, self._speller = decoder._network, Speller(decoder._texts)
        self._first, self._waiting = 0, np.empty((0, len(decoder.alphabet.texts)), np.float32)

    def feed(self, frames: Any) -> list[Word]:
        """The words that these frames have made final."""
        logs = log_likelihoods(frames, self._decoder.alphabet)
        self._waiting = np.concatenate([self._waiting, logs])
        return self._advance(False)

    def pending(self) -> list[Word]:
        """The best guess at the words that are not yet final."""
        twin = copy.copy(self)
        twin._speller = copy.copy(self._speller)
        return twin._advance(True)

    def finish(self) -> list[Word]:
        """The remaining words. The stream can then take another utterance."""
        words = self._advance(True)
        self._restart()
        return words

    def _advance(self, is_last: bool) -> list[Word]:
        words = []
        for window in self._decoder._windows(self._waiting, self._network, self._first, 1, is_last):
            words += self._speller.words(window.stretches[0][0])
            self._waiting, self._first = self._waiting[window.frames :], self._first + window.frames
            self._network = window.rest
        return words
