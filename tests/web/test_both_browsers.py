"""What browsers differ in, in Chromium, in Firefox and on a phone with touch."""

from typing_places import assert_kept, places, traps

from .editing import await_frames, await_suggestions, await_text, write, written

BOXES = """css => [...document.querySelectorAll(css)].map((each) => {
    const { x, y } = each.getBoundingClientRect();
    return [Math.round(x), Math.round(y)];
})"""
IS_THERE = "css => Boolean(document.querySelector(css))"
TRUE = "[aria-busy=false] [aria-label={}] button:last-of-type"


def press_tab(tab):
    await_suggestions(tab)
    tab.keyboard.press("Tab")


def test_a_suggestion_fits_the_text_around_it(tab):
    for start, typed, keys, end in [
        ("I will |call you", "prob", ", then ", "I will probably, then |call you"),
        ("can you hel|", "", ".", "can you help. |"),
        ("I do|n't", "", "", "I don't |"),
        ("see you tomor|ow", "r", "", "see you tomorrow |"),
        ('"See you tomor|"', "", "", '"See you tomorrow|"'),
        ("a wel|-known", "", "", "a well|-known"),
        ("My moth|", "", "'s", "My mother's|"),
        ("it is wel| now", "", "-known", "it is well-known| now"),
        ("😀 Hello. th|", "", "", "😀 Hello. The |"),
    ]:
        write(tab, start)
        tab.keyboard.type(typed)
        press_tab(tab)
        tab.keyboard.type(keys)
        assert written(tab) == end


def test_tab_loses_no_word(tab):
    for before, after, typed in [*traps(), *list(places())[::97]]:
        write(tab, f"{before}|{after}")
        tab.keyboard.type(typed)
        press_tab(tab)
        assert_kept(before, after, written(tab).replace("|", ""))


def test_the_next_word_outlasts_erasing_a_move_undo_and_a_reload(tab):
    write(tab, "He will call us |in the morning")
    tab.keyboard.type("agax")
    for key in "Backspace", "ArrowLeft", "ArrowRight":
        tab.keyboard.press(key)
    for step in lambda: None, lambda: None, tab.reload:
        step()
        press_tab(tab)
        assert written(tab) == "He will call us again |in the morning"
        tab.keyboard.press("Control+z")


def test_tab_with_nothing_to_take_keeps_the_keys_in_the_box(tab):
    write(tab, "I recieved $20")
    await_text(tab, "#verdict", "1 sure.")
    press_tab(tab)
    tab.keyboard.type(" a b")
    assert written(tab) == "I recieved $20 a b|"


def test_undo_and_redo_take_a_run_of_typing_at_a_time(tab):
    tab.click("#draft")
    for letter in "I realy do":
        tab.keyboard.type(letter)
        await_frames(tab)  # in which the underlines are drawn anew
    for key in "ArrowLeft", "ArrowLeft", *"ok ", "Backspace", "Backspace":
        tab.keyboard.press(key)
    for text in "I realy ok |do", "I realy |do", "|", "|":
        tab.keyboard.press("Control+z")
        assert written(tab) == text
    tab.keyboard.press("Control+Shift+Z")
    assert written(tab) == "I realy |do"
    tab.click("#undo")
    assert written(tab) == "|"


def test_underlines_stay_with_their_words_when_a_scrolled_text_wraps_anew(tab):
    write(
        tab,
        "|"
        + "This is one more line of a text that is fine, and that is long enough to wrap. " * 60,
    )
    measures = """() => ["draft", "underlines"].map((id) => {
        const { scrollTop, scrollHeight, clientWidth } = document.getElementById(id);
        return [Math.round(scrollTop), scrollHeight, clientWidth];
    })"""
    await_frames(tab)
    tab.evaluate("() => { document.getElementById('draft').scrollTop = 700; }")
    for width in 340, 620, 480:
        await_frames(tab)
        tab.set_viewport_size({"width": width, "height": 640})
        await_frames(tab)
        box, copy = tab.evaluate(measures)
        assert box == copy
        assert box[0] > 0


def test_picking_a_correction_moves_nothing(tab):
    write(tab, "|I recieved it.\n" + "This line is fine.\n" * 30 + "I realy like my phoen, so\n")
    await_text(tab, "#verdict", "3 sure.")
    tab.evaluate("() => scrollTo(0, 9999)")
    await_frames(tab)
    rows, scrolled = tab.evaluate(BOXES, "#corrections li"), "() => [scrollY, draft.scrollTop]"
    before = tab.evaluate(scrolled)
    for row, verdict in (2, "2 sure."), (3, "1 sure."), (1, "Nothing to correct."):
        tab.click(f"#corrections li:nth-child({row}) .meter")
        await_text(tab, "#verdict", verdict)
        await_frames(tab)
        assert tab.evaluate(scrolled) == before
        assert tab.evaluate(BOXES, "#corrections li") == rows
    assert written(tab).endswith("I really like my phone, so\n")


def test_observing_a_state_moves_no_card(tab):
    tab.evaluate("() => { location.hash = '/network/fire-alarm'; }")
    tab.click(TRUE.format("tampering"))
    for name in "fire", "alarm", "smoke":
        tab.wait_for_function(IS_THERE, arg=TRUE.format(name))
        tab.evaluate(
            "css => document.querySelector(css).scrollIntoView({ block: 'center', inline: 'center' })",
            TRUE.format(name),
        )
        cards = tab.evaluate(BOXES, ".card")
        tab.click(TRUE.format(name))
        tab.wait_for_function(IS_THERE, arg=TRUE.format(name) + "[aria-pressed=true]")
        assert tab.evaluate(BOXES, ".card") == cards


def test_a_second_tap_takes_a_state_back(phone):
    phone.evaluate("() => { location.hash = '/network/flu'; }")
    box = phone.locator(TRUE.format("fever")).bounding_box()
    for evidence in "fever = true", "none":
        phone.touchscreen.tap(box["x"] + 9, box["y"] + 9)
        await_text(phone, "#evidence", evidence)


def test_a_large_network_is_legible_and_its_focus_in_view(tab, data):
    given = "HISTORY=TRUE&CVP=LOW&PCWP=LOW&HR=LOW&BP=LOW&CO=LOW&SAO2=LOW&PAP=LOW&MINVOL=LOW"
    if tab.evaluate("() => innerWidth") > 400:
        tab.set_viewport_size({"width": 1024, "height": 640})
    tab.evaluate("link => { location.hash = link; }", f"/network/alarm.bif?{given}")
    tab.wait_for_function(IS_THERE, arg=TRUE.format("CO"))
    heights = """() => [...document.querySelectorAll(".card bdi, .card h3")]
        .map((label) => label.getBoundingClientRect().height)"""
    assert 15 < min(tab.evaluate(heights)) <= max(tab.evaluate(heights)) < 22  # one line each
    assert tab.evaluate("() => document.documentElement.scrollWidth <= innerWidth")
    tab.evaluate("() => [...document.querySelectorAll('.card button')].at(-1).focus()")
    for _ in range(25):
        tab.keyboard.press("Shift+Tab")
        assert tab.evaluate("""() => {
            const focused = document.activeElement;
            const { x, y, right, bottom } = focused.getBoundingClientRect();
            const corners = [[x + 9, y + 2], [right - 9, bottom - 2]];
            return corners.every((at) => focused.contains(document.elementFromPoint(...at)));
        }""")


def test_undo_takes_back_a_suggestion_alone_and_selects_nothing(tab):
    tab.click("#draft")
    for keys, typed in ("how can I pho", "how can I pho|"), ("to ", "how can I photo |"):
        tab.keyboard.type(keys)
        press_tab(tab)
        assert written(tab) != typed
        tab.keyboard.press("Control+z")
        assert written(tab) == typed


def test_fix_all_and_its_undo_keep_the_caret(tab):
    write(tab, "I recieved it.\nIt is| here, and I realy like it.")
    tab.click("#fix-all")
    assert written(tab) == "I received it.\nIt is| here, and I really like it."
    tab.click("#undo")
    assert written(tab) == "I recieved it.\nIt is| here, and I realy like it."


def test_a_reload_keeps_the_draft_and_its_caret(tab):
    write(tab, "How can I| phome?")
    tab.keyboard.press("ArrowLeft")
    tab.reload()
    await_text(tab, "#underlines mark", "phome")
    tab.keyboard.type("x")
    assert written(tab) == "How can x|I phome?"


def test_the_text_of_surprise_outlasts_the_draft_and_a_reload(tab):
    tab.click("#surprise-tab")
    tab.click("#sentence")
    tab.keyboard.press("Control+a")
    tab.keyboard.type("my own")
    tab.click("#write-tab")
    await_text(tab, "#draft", "")
    write(tab, "A draft.")
    tab.click("#surprise-tab")
    await_text(tab, "#sentence", "my own")
    tab.reload()
    await_text(tab, "#sentence", "my own")
    tab.click("#borrow")
    await_text(tab, "#sentence", "A draft.")


def test_a_reload_and_a_link_keep_the_evidence(tab):
    tab.evaluate("() => { location.hash = '/network/flu'; }")
    tab.click(TRUE.format("fever"))
    await_text(tab, "#evidence", "fever = true")
    assert tab.evaluate("() => location.hash") == "#/network/flu?fever=true"
    tab.click("#write-tab")
    await_text(tab, "#draft", "")
    tab.reload()
    tab.click("#network-tab")
    await_text(tab, "#evidence", "fever = true")
    tab.evaluate("() => sessionStorage.clear()")
    tab.reload()
    await_text(tab, "[aria-label=flu] button:last-of-type small", "4.3%")
