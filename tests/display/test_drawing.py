from xml.etree import ElementTree

import pytest

import lmkit
from lmkit.engine.query import Marginals, Query

FLU = lmkit.read_network("flu")
SVG = "{http://www.w3.org/2000/svg}"
ODD = ["<script>alert(1)</script>", '"&amp;', "a\x00\x1b\ud800\ufffe\n", "語" * 40]


def shown(svg):
    """Each card's role and texts, by its title."""
    return {
        card.find(f"{SVG}title").text: (
            card.get("class"),
            [t.text for t in card.iter(f"{SVG}text")][1:],
        )
        for card in ElementTree.fromstring(svg.encode()).iter(f"{SVG}g")
    }


def test_observed_hidden_and_pruned_variables_differ():
    svg = Query(FLU, {"cough": "true"}, Marginals(("flu",)))._repr_svg_()
    assert shown(svg) == {
        "flu": ("hidden", ["false", "95.0%", "true", "5.0%"]),
        "smoke": ("hidden", []),
        "fever": ("pruned", ["barren"]),
        "cough": ("observed", ["= true"]),
    }
    [flu] = (g for g in ElementTree.fromstring(svg).iter(f"{SVG}g") if g[0].text == "flu")
    _, track, false, _, true = (float(each.get("width")) for each in flu.iter(f"{SVG}rect"))
    assert [false / track, true / track] == pytest.approx([0.950, 0.050], abs=0.002)


def test_an_observation_is_pruned_only_if_it_has_no_bearing():
    cards = FLU.draw({"flu": "true", "smoke": "true"}, "fever").cards
    assert (cards["flu"].role, cards["smoke"].role) == ("observed", "pruned")


def test_decisions_utilities_and_a_noisy_or():
    builder = lmkit.NetworkBuilder().boolean("a", 0.5).boolean("b", 0.5)
    builder.noisy_or("c", {"a": 0.5, "b": 0.5}).decision("d", ["x", "y"], given="c")
    drawing = builder.utility("u", [1, 2], given="d").build().draw({"c": "true"}, "a")
    assert [arrow[:2] for arrow in drawing.layout.arrows] == list(
        map(tuple, ["ac", "bc", "cd", "du"])
    )
    assert [card.role for card in drawing.cards.values()][
        :4
    ] == "hidden hidden observed pruned".split()


@pytest.mark.parametrize("name", ODD, ids=ascii)
def test_names_stay_text(name):
    network = lmkit.NetworkBuilder().variable(name, [name, "b"], [0.5, 0.5]).build()
    root = ElementTree.fromstring(network.draw().svg.encode())
    assert {each.tag.removeprefix(SVG) for each in root.iter()} == {
        "svg",
        "rect",
        "g",
        "title",
        "text",
    }
    assert root.find(f"{SVG}g/{SVG}title").text == (
        name if name.isprintable() else ascii(name)[1:-1]
    )


def test_a_blank_is_drawn_with_its_words():
    lm = lmkit.train(["a b c d e f g h", "a b x d e f"], order=2)
    cards = list(lm.pose("a b _ d e").draw().cards.values())
    assert [card.title for card in cards] == ["a", "b", "W3", "d", "e", "</s>"]
    assert [card.role[0] for card in cards] == list("pohopp")
    assert [card.parents for card in cards[:3]] == [[], ["W1"], ["W2"]]
    for word, probability in cards[2].bars[:2]:
        assert probability == pytest.approx(dict(lm.fill("a b _ d e"))[f"a b {word} d e"], rel=1e-5)
    assert sum(probability for _, probability in cards[2].bars) == pytest.approx(1)


@pytest.mark.parametrize("model", ["set", "ngram"])
def test_the_factors_on_the_cards_multiply_to_the_score(model):
    lm, text = lmkit.train(["A b c. B c a."], model=model), "A b b. C d."
    product = 1.0
    for _, _, _, _, notes, _ in lm.pose(text).draw().cards.values():
        product *= float(notes[-1])
    assert product == pytest.approx(10 ** lm.score(text), rel=0.02)


def test_files(tmp_path):
    path = tmp_path / "a.svg"
    lmkit.write_network(FLU, path)
    assert shown(path.read_text()) == dict.fromkeys(FLU.variables, ("hidden", []))
    lmkit.write_query(lmkit.train(["a b"]).pose("a _"), path)
    assert list(shown(path.read_text())) == ["a", "W2", "</s>"]
    path.write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    with pytest.raises(lmkit.LmkitError, match="drawing by lmkit"):
        lmkit.write_network(FLU, path)


def test_a_notebook_falls_back_on_text():
    assert lmkit.train(["a b"]).pose("a " * 3000)._repr_svg_() is None


def test_a_markov_chain_shows_its_evidence_and_folds_long_gaps():
    chain = lmkit.MarkovChain([[0.9, 0.1], [0.5, 0.5]], start=0, emissions=[[1, 0], [0.2, 0.8]])
    cards = list(chain.pose(1, given={2: 1, 10**9: [1, 2]}).draw().cards.values())
    assert [card.title for card in cards] == ["S0", "S1", "S2", "999,999,997 steps", "S1000000000"]
    assert (cards[2].role, cards[2].notes) == ("observed", ["= 1"])
    assert dict(cards[1].bars)["0"] == pytest.approx(0.09 / 0.14)

    drawing = chain.pose_observed([0, None, 1] * 50).draw()
    assert [card.notes for card in drawing.cards.values()][:3] == [["emits 0"], (), ["emits 1"]]
    assert list(drawing.cards)[-2:] == ["before S149", "S149"]
    assert "83.3%" in chain.pose_stationary()._repr_svg_()


def test_a_help_query_shows_the_pages_and_what_tells_for_them():
    pairs = [("Print", "print a page"), ("Sort", "sort the names"), ("Sort", "order rows")]
    finder = lmkit.HelpFinder.train(pairs)
    drawing = finder.pose("sort my rows").draw()
    cause, *items = drawing.cards.values()
    assert dict(cause.bars)["Sort"] == pytest.approx(finder.find("sort my rows")[0].probability)
    assert all(card.parents == [cause.name] and card.role == "observed" for card in items)
    assert "sort" in drawing.svg
