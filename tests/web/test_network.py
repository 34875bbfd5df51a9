"""The Network view."""

import pytest
from playwright.sync_api import expect

CROSSINGS = """() => {
    const cards = [...document.querySelectorAll(".card")].map((card) =>
        [card.ariaLabel, card.getBoundingClientRect()]);
    const frame = document.querySelector("#variables svg").getBoundingClientRect();
    const scale = frame.width / parseFloat(document.querySelector("#variables .graph").style.width);
    return [...document.querySelectorAll("#variables g")].flatMap(({ dataset, firstChild: path }) => {
        const points = Array.from({ length: 101 }, (_, i) =>
            path.getPointAtLength(path.getTotalLength() * i / 100));
        const touches = (box, margin) => ({ x, y }) =>
            Math.abs(frame.x + scale * x - box.x - box.width / 2) < box.width / 2 + margin &&
            Math.abs(frame.y + scale * y - box.y - box.height / 2) < box.height / 2 + margin;
        return cards.filter(([name, box]) =>
            name === dataset.parent ? !touches(box, 3)(points[0])
            : name === dataset.child ? !touches(box, 15)(points[100])
            : points.some(touches(box, 0))).map(([name]) => [dataset.parent, dataset.child, name]);
    });
}"""


def show(page, name):
    page.get_by_role("tab", name="Network").click()
    page.locator("#networks").select_option(name)
    expect(page.locator("#variables")).to_have_attribute("aria-busy", "false")


def card(page, variable):
    return page.get_by_role("group", name=variable, exact=True)


def state(page, variable, name):
    return card(page, variable).get_by_role("button").filter(has_text=name)


def test_evidence_moves_the_posteriors_and_is_listed(page):
    show(page, "flu")
    expect(state(page, "flu", "true")).to_have_text("true 1.0%")
    state(page, "fever", "true").dblclick()
    expect(state(page, "flu", "true")).to_have_text("true 4.3%")
    state(page, "fever", "true").press("Enter")
    expect(state(page, "flu", "true")).to_have_text("true 1.0%")
    state(page, "cough", "true").click()
    expect(state(page, "cough", "true")).to_have_attribute("aria-pressed", "true")
    page.locator("#evidence").get_by_role("button", name="cough = true").click()
    expect(page.locator("#evidence")).to_have_text("none")


def test_a_card_highlights_its_arrows(page):
    show(page, "flu")
    card(page, "flu").hover()
    expect(page.locator("#variables g.chosen")).to_have_count(2)
    state(page, "fever", "true").focus()
    expect(page.locator("#variables g.chosen")).to_have_attribute("data-child", "fever")


@pytest.mark.parametrize(
    ("link", "cause"), [("gone%?a=b", "no network “gone%”"), ("flu?fever=maybe", "'maybe'")]
)
def test_a_wrong_link_is_explained(page, address, link, cause):
    page.goto(f"{address}#/network/{link}")
    expect(page.get_by_role("alert")).to_contain_text(cause)
    expect(page.locator("#evidence")).to_have_text("none")
    expect(page.locator(".card .meter").first).to_contain_text("%")


def test_a_link_keeps_its_sound_items_in_the_networks_own_spelling(page, address):
    page.goto(f"{address}#/network/flu?cough=True&gone=true&fever=maybe&smoke=FALSE")
    expect(page.locator("#evidence button")).to_have_text(["cough = true", "smoke = false"])
    expect(page.get_by_role("alert")).to_contain_text("“gone = true” was not taken")
    expect(page.get_by_role("alert")).to_contain_text("“fever = maybe” was not taken")
    expect(state(page, "cough", "true")).to_have_text("true 100.0%")
    expect(state(page, "cough", "true")).to_have_attribute("aria-pressed", "true")


def test_a_network_that_changed_on_the_server_is_drawn_anew(page):
    def as_edited(route):
        """The server's `flu` is now what its `fire-alarm` is."""
        reply = route.fetch(url=route.request.url.replace("/flu", "/fire-alarm"))
        route.fulfill(
            response=reply,
            body=reply.text().replace('"flu"', '"old"').replace('"fire-alarm"', '"flu"'),
        )

    show(page, "flu")
    page.route("**/api/networks{,/**}", as_edited)
    state(page, "smoke", "true").click()
    expect(state(page, "fire", "true")).to_have_text("true 47.6%")
    expect(card(page, "cough")).to_have_count(0)
    expect(page.locator("#evidence")).to_have_text("smoke = true")


def test_a_failed_switch_shows_no_beliefs_and_recovers(page):
    show(page, "flu")
    state(page, "fever", "true").click()
    expect(page.locator("#evidence")).to_have_text("fever = true")
    page.route("**/api/networks/fire-alarm", lambda route: route.abort())
    page.locator("#networks").select_option("fire-alarm")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(state(page, "fire", "true")).to_have_text("true ?")
    expect(page.locator("#evidence")).to_have_text("none")
    page.unroute("**/api/networks/fire-alarm")
    expect(state(page, "fire", "true")).to_have_text("true 1.0%")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_network_too_large_to_draw_is_listed(page):
    page.route("**/layout", lambda route: route.fulfill(status=422, json={"detail": "too large"}))
    show(page, "flu")
    expect(page.get_by_role("alert")).to_have_text("No arrows: too large.")
    assert card(page, "fever").get_by_text("depends on flu").bounding_box()["width"] > 20


def test_markup_stays_text_and_impossible_evidence_is_refused(page):
    show(page, "awkward #1.bif")
    state(page, "<img src=x>", "<b>no</b>").click()
    expect(state(page, "copy", "yes")).to_have_text("yes 0.0%")
    page.reload()
    expect(state(page, "copy", "yes")).to_have_text("yes 0.0%")
    state(page, "copy", "yes").click()
    expect(page.get_by_role("alert")).to_contain_text("probability zero")
    expect(state(page, "copy", "yes")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("main img, main b")).to_have_count(0)
    page.get_by_role("button", name="Clear evidence").click()
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize(
    ("name", "arrows", "width"), [("asia", 8, 360), ("child", 25, 1400), ("alarm", 46, 1400)]
)
def test_no_arrow_passes_behind_a_card(page, data, name, arrows, width):
    page.set_viewport_size({"width": width, "height": 900})
    show(page, f"{name}.bif")
    expect(page.locator("#variables g")).to_have_count(arrows)
    assert page.evaluate(CROSSINGS) == []
    assert page.locator("#variables").bounding_box()["width"] > width - 50
    assert page.evaluate("document.documentElement.scrollWidth") <= width
