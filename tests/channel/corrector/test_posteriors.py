"""The corrector's query against the enumeration of every reading, rate and language."""

import itertools
from collections import Counter

import numpy as np
import pytest

import lmkit
from lmkit.channel.corrector.evidence.features import NAMES, OF_RATE, Weights
from lmkit.channel.corrector.evidence.proposals import USUAL_RATE
from lmkit.channel.corrector.network import STATES, STRAY

TEXT = ["кот ест сыр", "кит ест", "кот и кит", "ест кот", "кот ест сор", "сыр и сор", "и котест"]
NAMED = {"cost": -0.5, "split": -0.5, "merge": -0.5, "new": -2, "letters": 0.5, "real_word": -0.5}
NAMED |= {"rate": 1.3, "merge_rate": 1.1}
POWER = 0.6
WEIGHTS = Weights(np.zeros(len(NAMES), np.float32), POWER).but(**NAMED)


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


def test_an_edit_has_its_option_s_posterior_at_the_temperature(corrector):
    query = corrector.pose(text := "коот ест сыр и котт")
    answer, edits = query.run()["other"], corrector.correct(text).edits
    assert [edit.replacement for edit in edits] == ["кот", "кот"]
    for edit in edits:
        rivals = {o.text: answer[o.place] for o in query.options() if o.start == edit.start}
        posterior = rivals.pop(edit.replacement)
        rivals[edit.original] += 1 - posterior - sum(rivals.values())  # or the line is foreign
        tempered = posterior**POWER / (posterior**POWER + sum(p**POWER for p in rivals.values()))
        assert edit.probability == pytest.approx(tempered, abs=5e-3)
        assert abs(edit.probability - posterior) > 0.01
