"""The built site, in a real browser that can reach nothing but the site's own server."""

from urllib.parse import unquote, urldefrag

import pytest
import yaml
from browsing import ROOT, SITE
from playwright.sync_api import expect

import ucerf_minimal as um

TOC = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [TOC["root"], *(entry["file"] for part in TOC["parts"] for entry in part["chapters"])]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(site, visit, name):
    page = visit(f"{site}{name}.html")
    assert (SITE / f"{name}.html").stat().st_size < 2e6
    expect(page.locator(".math:not(:has(mjx-container svg))")).to_have_count(0)
    assert page.locator("[data-mml-node=merror], .stderr, .traceback").count() == 0
    for figure in page.locator("figure.chart").all():
        assert figure.locator("svg .role-mark > *").count() > 1
        assert figure.locator("figcaption").inner_text()
        assert figure.locator(".drawing").get_attribute("aria-label")

    links = set(page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)"))
    for address, anchor in (urldefrag(link) for link in links if link.startswith(site)):
        target = SITE / unquote(address.removeprefix(site))
        assert target.is_file(), address
        assert not anchor or f'id="{unquote(anchor)}"' in target.read_text("utf-8"), anchor
    assert name.startswith("book/") or any(link.endswith(".ipynb") for link in links)

    for control in page.locator(".vega-bind").all():
        drawing = control.locator("xpath=ancestor::figure").locator("svg.marks")
        before = drawing.inner_html()
        inputs = control.locator("select, input[type=range], input:checked")
        at_top = inputs.evaluate("input => input.value === input.max")
        inputs.press(
            "ArrowLeft"
            if at_top
            else "ArrowDown"
            if inputs.get_attribute("type") != "range"
            else "End"
        )
        expect(drawing).not_to_have_js_property("innerHTML", before)

    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 375")


def test_the_pins_show_the_packages_numbers(site, visit):
    figure = visit(f"{site}notebooks/02_one_scale.html").locator("figure.chart").first
    figure.locator("input[name=pro]").fill("90")
    figure.locator("input[name=anti]").fill("25")
    u = um.pair_fairness(um.desirability([[0.9, 0.1], [0.25, 0.75]], 0))
    expect(figure.locator("svg.marks")).to_contain_text(f"U = {u:.2f}")


def test_a_quiz_explains_a_choice(site, visit):
    choice = visit(f"{site}notebooks/01_same_answers.html").locator("details.choice").first
    expect(choice.locator("p")).to_be_hidden()
    choice.locator("summary").press("Enter")
    expect(choice.locator("p")).to_be_visible()


def test_search(site, visit):
    page = visit(f"{site}search.html?q=desirability")
    expect(page.locator("#search-results")).to_contain_text("One scale for right and sure")
