"""The Surprise view."""

import re

import pytest
from playwright.sync_api import expect

import lmkit


def show(page, text):
    page.get_by_role("tab", name="Surprise").click()
    page.locator("#sentence").fill(text)
    expect(page.locator("#scored")).to_have_attribute("aria-busy", "false")


def choose(page, word):
    page.locator(".word", has_text=word).first.click()
    expect(page.locator("#factor")).to_contain_text(word)


def test_words_are_coloured_by_surprise(page):
    page.get_by_role("tab", name="Write").press("ArrowRight")
    chosen = page.locator("#tokens [aria-current]")
    expect(chosen).to_contain_text("giraffe")
    heats = page.locator(".word").evaluate_all(
        "all => all.map(w => getComputedStyle(w).background)"
    )
    assert len(set(heats)) > 5
    for _ in range(3):
        chosen.press("ArrowLeft")
    expect(page.locator("#factor")).to_contain_text("“coffee” had a probability")
    expect(page.locator("#expected .meter").first).to_contain_text("coffee")


def test_a_sentence_is_shown_as_four_networks(page):
    page.set_viewport_size({"width": 900, "height": 1080})
    show(page, text := "how can I phone my phone")
    choose(page, "phone")
    figures = page.locator("figure")
    expect(page.locator("figcaption b")).to_have_text(
        ["set", "bag", "bigram", "trigram (the model)"]
    )
    drawn = [
        [each.locator(part).count() for part in (".node[title=phone]", "g", "g.chosen")]
        for each in figures.all()
    ]
    assert drawn == [[1, 0, 0], [2, 0, 0], [2, 7, 1], [2, 13, 2]]
    expect(figures.last).to_contain_text(f"log10 probability {lmkit.load().score(text):.2f}")
    expect(page.locator("#missing")).to_be_hidden()


def test_what_is_cut_or_passed_over_is_shown(page):
    show(page, "Thanks 😀 for it. “Go” " + "on and " * 30 + "home! 🎉")
    expect(page.locator(".skipped")).to_have_text(["😀", ".", "“", "”", "! 🎉"])
    expect(page.locator("#skips")).to_be_visible()
    choose(page, "Go")
    titles = page.locator("figure").last.locator(".node b")
    expect(titles.first).to_have_text("<s>")
    expect(titles.last).to_have_text("… 50 later …")
    bits = [float(each.split()[0]) for each in page.locator(".word small").all_inner_texts()]
    total, count = re.match(r"(\d+) bits in (\d+)", page.locator("#total").inner_text()).groups()
    assert (float(total), int(count)) == (pytest.approx(sum(bits), abs=4), len(bits))


def test_a_word_has_one_probability(page):
    show(page, "We meet at 5 p.m., I think so")
    choose(page, "think")
    own = re.search(r"probability of ([\d.]+)", page.locator("#factor").inner_text())[1]
    expected = page.locator("#expected .meter", has_text="think").locator("small").inner_text()
    assert float(expected[:-1]) == pytest.approx(100 * float(own), abs=0.06)
    expect(page.locator("figure").last.locator(".node.chosen span")).to_have_text(f"{float(own):g}")


def test_gibberish_is_more_perplexing_than_english(page):
    def perplexity(text):
        show(page, text)
        total = page.locator("#total").inner_text()
        return float(re.search(r"perplexity of ([\d,]+)", total)[1].replace(",", ""))

    assert perplexity("asdf qwer zxcv") > 10 * perplexity("We meet at the station.")


def test_a_problem_goes_when_its_cause_does(page):
    show(page, "a" * 60_000)
    expect(page.get_by_role("alert")).to_contain_text("Not scored: the text has over")
    expect(page.locator("#total")).to_be_hidden()
    show(page, "")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_markup_stays_text_and_it_fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    show(page, f"<img src=x onerror=alert(1)> {'long' * 20} <i>end</i>")
    choose(page, "onerror")
    expect(page.locator("main img, #tokens i, #chains i")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_number_and_a_new_word_are_shown_as_typed_with_their_shares(page):
    show(page, text := "born in 1987 in Zorbville")
    choose(page, "1987")
    own = float(re.search(r"probability of ([\d.e-]+\d)", page.locator("#factor").inner_text())[1])
    card = page.locator("figure").last.locator(".node.chosen")
    expect(card.locator("b")).to_have_text("1987")
    shape, share = re.search(r"(\S+) as 0000\s+× (\S+)", card.inner_text()).groups()
    assert float(shape) * float(share) == pytest.approx(own, rel=0.02)
    choose(page, "Zorbville")
    expect(page.locator("#factor")).to_contain_text("As a new word")
    total = f"log10 probability {lmkit.load().score(text):.2f}"
    expect(page.locator("figure").last).to_contain_text(total)
