"""Sets and reads the draft in either browser. `|` is the caret, and brackets hold a selection."""


def await_suggestions(page):
    page.evaluate("() => import('./suggestions.js').then(({ suggest }) => suggest())")


def await_text(page, selector, text):
    page.wait_for_function(
        """([css, text]) => {
            const found = document.querySelector(css);
            return found?.checkVisibility() && (found.value ?? found.textContent) === text;
        }""",
        arg=[selector, text],
    )


def await_frames(page):
    page.evaluate(
        "async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame); }"
    )


def write(page, marked):
    """As if the text had been written from start to end, and the caret then moved."""
    before, _, after = marked.partition("|")
    page.evaluate(
        """([before, after]) => {
            const box = document.getElementById("draft");
            box.focus();
            box.value = before + after;
            box.setSelectionRange(box.value.length, box.value.length);
            box.dispatchEvent(new Event("input"));
            box.setSelectionRange(before.length, before.length);
        }""",
        [before, after],
    )
    await_suggestions(page)


def written(page):
    return page.evaluate("""() => {
        const { value, selectionStart: a, selectionEnd: b } = document.getElementById("draft");
        return value.slice(0, a) + (a === b ? "|" : `[${value.slice(a, b)}]`) + value.slice(b);
    }""")
