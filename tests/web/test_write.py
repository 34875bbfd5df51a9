"""The Write view."""

import re

import pytest
from playwright.sync_api import expect

from lmkit.channel.corrector.decision import Edit
from lmkit.cli.options import plain
from lmkit.models.language_model import Guess
from lmkit.web.messages import MOST_CHARACTERS

from .editing import await_suggestions, write, written

GERMAN = "Die Kinder spielen heute nicht mit dem Hund im Garten, weil es regnet."


def test_nothing_replaces_a_number_an_address_or_a_name(page):
    for text in "at 5", "$20", "ann@exam", "Zoë":
        write(page, text)
        page.keyboard.press("Tab")
        assert written(page).startswith(text)


def test_selected_words_are_not_replaced(page):
    write(page, "how can I pho")
    page.keyboard.press("Shift+Home")
    expect(page.locator("#suggestions")).to_have_attribute("inert", "")
    page.locator("#suggestions button").first.dispatch_event("click")
    assert written(page) == "[how can I pho]"


def test_a_late_suggestion_is_dropped_if_typing_went_on(page):
    held = []
    page.route("**/api/suggest", lambda route: held.append(route))
    draft = page.locator("#draft")
    draft.fill("how can I pho")
    page.keyboard.press("Tab")
    page.keyboard.type("t")
    page.unroute("**/api/suggest")
    expect(page.locator("#suggestions .marked")).to_contain_text("photo")
    assert written(page) == "how can I phot|"


def test_the_keyboard_reaches_other_suggestions_and_leaves_the_box(page):
    write(page, "how can I pho")
    draft, suggestions = page.locator("#draft"), page.locator("#suggestions button")
    expect(suggestions.first).to_have_text(re.compile(r"phone \d+\.\d%"))
    second = suggestions.nth(1).locator("bdi").inner_text()
    draft.press("Escape")
    draft.press("Tab")
    expect(suggestions.first).to_be_focused()
    draft.press("Alt+ArrowDown")
    draft.press("Tab")
    expect(draft).to_have_value(f"how can I {second} ")


def test_tabbing_through_the_page_does_not_edit(page):
    write(page, "how can I pho")
    draft = page.locator("#draft")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Tab")
    expect(draft).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator("#suggestions button").first).to_be_focused()
    expect(draft).to_have_value("how can I pho")


def test_a_double_click_takes_one_suggestion(page):
    write(page, "how can I pho")
    page.locator("#suggestions button").first.click(position={"x": 9, "y": 9})
    await_suggestions(page)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert written(page) == "how can I phone |"


def test_corrections_are_underlined(page):
    page.set_viewport_size({"width": 900, "height": 680})
    write(page, "I recieved your leter yesterday. How can I phome you? Let me ")
    expect(page.locator("#underlines mark")).to_have_text(["recieved", "leter", "phome"])
    expect(page.locator("#suggestions button").first).to_contain_text("know")
    expect(page.locator("#about")).to_contain_text("percentage is the probability")


def test_a_correction_is_made_in_its_place(page):
    write(page, "😀😀 How can I phome my phoen? Well|")
    row = page.locator("#corrections li", has=page.locator("mark", has_text="phoen"))
    row.locator(".meter").first.click()
    assert written(page) == "😀😀 How can I phome my phone? Well|"


def test_fix_all_leaves_doubtful_edits_which_look_different(page):
    edits = [vars(Edit(0, 3, "teh", "the", 0.99)), vars(Edit(4, 7, "cta", "cat", 0.6))]
    page.route("**/api/correct", lambda route: route.fulfill(json={"edits": edits}))
    write(page, "teh cta")
    draft = page.locator("#draft")
    expect(page.locator("#verdict")).to_have_text("1 sure and 1 doubtful.")
    styles = page.locator("#underlines mark").evaluate_all(
        "marks => marks.map(mark => getComputedStyle(mark).textDecorationStyle)"
    )
    assert styles == ["wavy", "dotted"]
    page.get_by_role("button", name="Fix all").click()
    expect(draft).to_have_value("the cta")


def test_a_missing_word_and_an_extra_one_are_marked_fixed_and_undone(page):
    text = "😀 It can stored in the the box."
    edits = [Edit(9, 9, "", "be ", 0.95, (Guess("get ", 0.02),)), Edit(23, 27, "the ", "", 0.99)]

    def correct(route):
        found = edits if route.request.post_data_json["text"] == text else []
        route.fulfill(json={"edits": plain(found)})

    page.route("**/api/correct", correct)
    write(page, text)
    draft, choices = page.locator("#draft"), page.locator("#corrections .meter bdi")
    expect(page.locator("#underlines mark")).to_have_text(["", "the "])
    expect(page.locator("#underlines .missing")).to_be_visible()
    expect(page.locator("#underlines")).to_have_text(text)
    for place, label, fixed in [
        (0, "add “be”", "😀 It can be stored in the the box."),
        (1, "add “get”", "😀 It can get stored in the the box."),
        (2, "remove “the”", "😀 It can stored in the box."),
        (None, "", "😀 It can be stored in the box."),
    ]:
        expect(page.locator("#verdict")).to_have_text("2 sure.")
        if label:
            expect(choices.nth(place)).to_have_text(label)
        (choices.nth(place) if label else page.locator("#fix-all")).click()
        expect(draft).to_have_value(fixed)
        page.keyboard.press("Control+z")
        assert written(page) == text + "|"
    expect(choices).to_have_count(3)


def test_findings_follow_an_edit_before_the_next_check(page):
    write(page, "|I recieved it, and I realy like it.")
    expect(page.locator("#verdict")).to_have_text("2 sure.")
    page.route("**/api/correct", lambda route: None)
    page.keyboard.type("So ")
    for row in 1, 0:
        page.locator("#corrections li").nth(row).locator(".meter").first.click()
    assert written(page) == "So |I received it, and I really like it."


def test_fixing_many_lines_draws_them_only_a_few_times(page):
    write(page, "I realy like it.\n" * 50)
    draft = page.locator("#draft")
    expect(page.locator("#verdict")).to_have_text("50 sure.")
    page.evaluate("""() => {
        window.drawn = 0;
        new MutationObserver((changes) => (window.drawn += changes.length))
            .observe(document.getElementById("underlines"), { childList: true });
    }""")
    page.get_by_role("button", name="Fix all").click()
    expect(page.locator("#verdict")).to_have_text("Nothing to correct.")
    expect(draft).to_have_value("I really like it.\n" * 50)
    assert 0 < page.evaluate("window.drawn") < 10


def test_a_long_text_grows_the_box_and_a_finding_leads_to_its_place(page):
    low = page.locator("#draft").bounding_box()["height"]
    lines = "This line is fine.\n" * 40
    write(page, f"|{lines}So I recieved your letter.\n{lines}")
    draft = page.locator("#draft")
    place = page.locator("#corrections .place")
    expect(place).to_contain_text("So I recieved your letter.")
    draft.evaluate("box => box.scrollTo(0, 0)")
    assert draft.bounding_box()["height"] > 2 * low
    expect(page.locator("#underlines mark")).not_to_be_in_viewport()
    place.click()
    expect(page.locator("#underlines mark")).to_be_in_viewport()
    assert "recieved| your" in written(page)


def test_text_that_was_not_checked_is_not_called_clean(page):
    draft, verdict = page.locator("#draft"), page.locator("#verdict")
    for text, shaded, reason in [
        (f"We met at the station. {GERMAN}", GERMAN[:-1], "another language"),
        ("Write to ann@exmaple.org today.", "ann@exmaple.org", "an address"),
    ]:
        draft.fill(text)
        expect(verdict).to_have_text(re.compile(f"^ ?The shaded text was not checked.*{reason}"))
        expect(page.locator("#underlines .unchecked")).to_have_text(shaded)
        expect(page.locator("#underlines")).to_have_text(text)
    draft.fill("a" * (MOST_CHARACTERS + 1))
    expect(verdict).to_have_text(f"Not checked: the text has over {MOST_CHARACTERS:,} characters.")
    draft.fill("All is well.")
    expect(verdict).to_have_text("Nothing to correct.")
    page.route("**/api/correct", lambda route: route.fulfill(status=500, body="Internal Error"))
    draft.fill("All is wel.")
    expect(verdict).to_have_text("Not checked: the server failed on it.")


@pytest.mark.parametrize("fault", ["hangs", "stops"])
def test_the_page_waits_for_the_server_and_recovers(page, fault):
    write(page, "All is well.")
    draft, verdict = page.locator("#draft"), page.locator("#verdict")
    expect(verdict).to_have_text("Nothing to correct.")
    page.evaluate("""() => {
        const timeout = AbortSignal.timeout.bind(AbortSignal);
        AbortSignal.timeout = (milliseconds) => timeout(milliseconds / 20);
    }""")
    page.route("**/api/*", lambda route: fault == "stops" and route.abort())
    draft.fill("I recieved it.")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(verdict).to_have_text("Not checked yet…")
    draft.press("Tab")
    expect(draft).to_be_focused()
    page.unroute("**/api/*")
    expect(verdict).to_have_text("1 sure.")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(draft).to_have_value("I recieved it.")


def test_a_draft_that_cannot_be_kept_is_said_to_be(page):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    write(page, "Hello")
    expect(page.get_by_role("alert")).to_contain_text("a reload would lose it")


def test_markup_stays_text_and_it_fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    markup = f"<img src=x onerror=alert(1)> I recieved <b>it</b> {'long' * 20} phoen? Let me "
    write(page, markup)
    expect(page.locator("#corrections li").first).to_contain_text("recieved <b>it</b>")
    expect(page.locator("#underlines")).to_have_text(markup)
    expect(page.locator("main img, main b")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 340
