import json
import pickle
from xml.etree import ElementTree

import html5lib
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter

import lmkit
from lmkit.channel.corrector.decision import Correction, Edit
from lmkit.display.tables import in_columns
from lmkit.engine.query import Query
from lmkit.formats.timelines import Series, Timeline
from lmkit.text.treebank.trees import Tree

ODD = "<img/src=x>$a$&amp;"
LM = lmkit.train([f"a {ODD} b", "a c b"], pretokenized=True)


def page(shown):
    return html5lib.parseFragment(
        DisplayFormatter().format(shown)[0]["text/html"], namespaceHTMLElements=False
    )


@pytest.mark.parametrize(
    "shown",
    [
        LM.predict("a"),
        LM.fill("a _ b"),
        LM.pose("a _ b").run(),
        LM.score_tokens(ODD)[0],
        lmkit.compare({ODD: LM, "b": LM}, ODD),
        Tree(ODD, (Tree("NN", word=ODD),)),
        Correction(ODD * 2, [Edit(0, len(ODD), ODD, ODD, 1.0)], []),
    ],
    ids=lambda shown: type(shown).__name__,
)
def test_text_stays_text(shown):
    fragment = page(shown)
    assert ODD in "".join(fragment.itertext())
    assert fragment.find(".//img") is None
    assert all("mathjax_ignore" in block.get("class") for block in fragment)


def test_a_correction_shows_each_edit_in_its_place():
    edits = [Edit(0, 4, "alot", "a lot", 0.9), Edit(8, 14, "catsss", "cats", 0.9)]
    fragment = page(Correction("a lot of cats here", edits, []))
    assert list(fragment.itertext()) == ["alot", "a lot", " of ", "catsss", "cats", " here"]


def test_models_and_topics():
    assert "kneser-ney" in page(LM).itertext()
    topics = lmkit.TopicModel.train(["cat dog", "oven pan"] * 4, topics=2, sweeps=5)
    assert ", ".join(each.text for each in topics.words(0)) in page(topics).itertext()


def test_a_timeline_is_a_chart():
    series = Series(*np.ones((3, 2)))
    timeline = Timeline("year", np.array(["2001", "2002"], "datetime64[Y]"), {ODD: series}, 0)
    shown = DisplayFormatter().format(timeline)[0]
    assert shown["text/plain"] == timeline.chart()
    assert ODD in ElementTree.fromstring(shown["image/svg+xml"]).itertext()


def test_the_prompt_shows_words_and_lines():
    query = LM.pose("a _ _")
    assert repr(query) == "<Query for Best(k=5) on a Chain, given 'a _ _ </s>'>"
    assert repr(Query(LM.chain, [99], query.wish)) == "<Query for Best(k=5) on a Chain>"
    assert repr(query.plan()) == str(query.plan())
    assert "W3='b'" in repr(query.run()[0])
    assert repr(LM.explain("a c")).startswith("Evidence: <s> a c </s>\nNetwork")
    assert "\x1b" not in repr(lmkit.train(["\x1b[2J"], pretokenized=True).explain("\x1b[2J"))


def test_results_are_still_lists_and_strings():
    guesses, explanation = LM.predict("a", 2), LM.explain("a")
    assert repr(guesses) == repr(list(guesses))
    assert pickle.loads(pickle.dumps((guesses, explanation))) == (list(guesses), str(explanation))
    assert json.loads(json.dumps(explanation)) == explanation


def test_columns_line_up_in_any_script():
    rows = [["中文", "1"], ["cafe\u0301", "22"], ["ab", "3"]]
    assert in_columns(rows, 1) == ["中文   1", "cafe\u0301  22", "ab     3"]
