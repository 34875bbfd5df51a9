"""The corrector's query against the enumeration of every reading, rate and language."""

import itertools
from collections import Counter

import numpy as np
import pytest

import lmkit
from lmkit.channel.corrector.features import NAMES, OF_RATE, Weights
from lmkit.channel.corrector.network import STATES, STRAY
from lmkit.channel.corrector.options import USUAL_RATE

TEXT = ["кот ест сыр", "кит ест", "кот и кит", "ест кот", "кот ест сор", "сыр и сор", "и котест"]
NAMED = {"cost": -0.5, "split": -0.5, "merge": -0.5, "new": -2, "letters": 0.5, "real_word": -0.5}
NAMED |= {"rate": 1.3, "real_rate": 0.9, "merge_rate": 1.1}
WEIGHTS = Weights(np.zeros(len(NAMES), np.float32), 1.0).but(**NAMED)


@pytest.fixture(scope="module")
def corrector():
    model = lmkit.train(TEXT, order=3, pretokenized=True)
    return lmkit.Corrector(model, weights=dict.fromkeys(("other", "alone"), WEIGHTS))


def readings(line, offset, options):
    """Each way to cover a line by options and by the words that have none."""
    if not line:
        yield []
        return
    word = line.split()[0]
    for option in [each for each in options if each.start == offset] or [word]:
        width = len(word) if option is word else option.end - offset
        for rest in readings(line[width + 1 :], offset + width + 1, options):
            yield [option, *rest]


def chance(corrector, reading, rate):
    """From the definition: the words' probability, times each option's weighted features."""
    model, [language] = corrector.model, corrector.languages
    text = " ".join(getattr(each, "text", each) for each in reading)
    log = sum(token.log10 for token in model.score_tokens(text)[0][:-1])  # no stop, so no </s>
    for each in reading:
        features = getattr(each, "features", {})
        for name, value in features.items():
            log += (
                NAMED.get(name, 0) * value * (np.log10(rate / USUAL_RATE) if name in OF_RATE else 1)
            )
        if "new" in features:
            log += language.novelty + language.surprisal[0]
        if not set(OF_RATE) & set(features):
            log += np.log10(1 - rate)
    return 10**log


@pytest.mark.parametrize("lines", [["коот естт сыр"], ["кот ест сор", "киткот и сыыр"]])
def test_posteriors(corrector, lines):
    query = corrector.pose("\n".join(lines))
    options, answer, foreign = query.options(), query.run(), 10 ** query.evidence[-1]
    starts = itertools.accumulate((len(line) + 1 for line in lines), initial=0)
    ways = [
        [*readings(line, start, options), None] for line, start in zip(lines, starts, strict=False)
    ]
    assert any(" " in each.text for each in options) == (len(lines) == 2)  # a split
    assert any("merge" in each.features for each in options) == (len(lines) == 2)
    joint, total = Counter(), 0
    for state, (rate, prior, abroad) in STATES.items():
        for world in itertools.product(*ways):
            weight = prior
            for reading, other in zip(world, foreign, strict=True):
                weight *= (
                    (1 - abroad) * chance(corrector, reading, rate) if reading else abroad * other
                )
            taken = [each.place for way in world for each in way or () if not isinstance(each, str)]
            joint.update(dict.fromkeys([state, *taken], weight))
            total += weight
    # The one paragraph tells of the text's rate, unless it has strayed.
    rates = [(1 - STRAY) * joint[state] / total + STRAY * row[1] for state, row in STATES.items()]
    assert answer["rate"] == pytest.approx(rates, rel=1e-3)
    for option in options:
        assert answer["other"][option.place] == pytest.approx(joint[option.place] / total, rel=1e-3)


def test_an_edit_has_its_option_s_posterior(corrector):
    query = corrector.pose(text := "коот естт сыр")
    posterior = {(o.start, o.text): query.run()["other"][o.place] for o in query.options()}
    edits = corrector.correct(text).edits
    assert [edit.replacement for edit in edits] == ["кот", "ест"]
    for edit in edits:
        assert edit.probability == pytest.approx(posterior[edit.start, edit.replacement], abs=1e-3)
