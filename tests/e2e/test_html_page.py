"""The HTML report in headless Chromium, opened from a file, offline and with scripts off. Needs no cluster."""

import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from spot_chaos._util.text import printable
from spot_chaos.report.page import report_html
from support.results import HOSTILE, failing, hostile, inconclusive, passing, wave

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    assert program, "install Chromium and put it on PATH, or name its program in CHROMIUM"
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def open_report(browser, tmp_path):
    file = tmp_path / "report.html"
    requested, complaints = set(), []

    def open_report(result, *, width=1200, scripts=False, scheme="light"):
        file.write_bytes(report_html(result))
        size = {"width": width, "height": 800}
        page = browser.new_page(offline=True, java_script_enabled=scripts, color_scheme=scheme, viewport=size)
        page.on("request", lambda request: requested.add(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(file.as_uri())
        return page

    yield open_report
    for context in browser.contexts:
        context.close()
    assert requested == {file.as_uri()}
    assert complaints == []


def box(page, selector):
    return page.locator(selector).first.evaluate("element => element.getBoundingClientRect().toJSON()")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def luminance(page, selector, prop):
    colour = page.locator(selector).first.evaluate(f"element => getComputedStyle(element).{prop}")
    channels = [((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour)[:3]]
    return sum(weight * channel for weight, channel in zip([0.2126, 0.7152, 0.0722], channels, strict=True))


def test_a_fail_has_the_verdict_and_the_fix_on_top_then_the_axis_then_the_logs(open_report):
    page = open_report(failing())
    assert page.inner_text(".verdict") == "FAIL"
    assert "Raise the hook's wait to 9 s." in page.inner_text(".fix")
    tops = [box(page, selector)["top"] for selector in [".verdict", ".fix", ".lane", ".strip", ".log"]]
    assert tops == sorted(tops)
    assert box(page, "rect.unanswered")["bottom"] < 800
    assert page.get_by_text("task 29 is still queued").is_visible()


def test_a_pass_folds_its_log_away(open_report):
    page = open_report(passing())
    assert page.inner_text(".verdict") == "PASS"
    assert not page.get_by_text("shutdown finished").is_visible()
    page.click("#logs summary")
    assert page.get_by_text("shutdown finished").is_visible()


def test_an_inconclusive_drill_shows_only_its_cause(open_report):
    page = open_report(inconclusive())
    assert "The cluster did not start." in page.inner_text(".finding")
    assert page.locator("section:visible").count() == 0


def test_pods_and_requests_share_one_axis(open_report):
    page = open_report(failing())
    zero, ten = (box(page, f".scale text:text-is('{label}')") for label in ["0 s", "10 s"])
    origin, per_second = zero["x"] + zero["width"] / 2, (ten["left"] + ten["right"] - zero["left"] - zero["right"]) / 20
    times = {"rect.prestop": 3.4, "rect.drain": 6.4, "rect.unanswered": 9, "line.kill": 12.5, "line.grace": 33.4}
    for selector, at in times.items():
        assert box(page, f"svg {selector}")["x"] == pytest.approx(origin + at * per_second, abs=2), selector


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_legible_in_both_schemes(open_report, scheme):
    page = open_report(failing(), scheme=scheme)
    card = luminance(page, "section", "backgroundColor")
    assert (card > 0.5) == (scheme == "light")
    for selector in ["h1", ".quiet", ".finding h2", "small.drained", "small.exited-undrained"]:
        darker, lighter = sorted([card, luminance(page, selector, "color")])
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, selector


def test_25_pods_fit_one_screen_with_the_failed_ones_first(open_report):
    page = open_report(wave(25))
    assert page.locator(".lane small").all_inner_texts() == ["exited-undrained"] * 9 + ["drained"] * 16
    assert box(page, ".lane:nth-last-child(1 of .lane)")["bottom"] - box(page, ".lane")["top"] < 600
    assert not overflows(page)


def test_a_phone_needs_no_sideways_scrolling(open_report):
    assert not overflows(open_report(failing(), width=390))


@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_hostile_text_stays_text(open_report, text):
    page = open_report(hostile(text), scripts=True)
    assert page.locator(".log tr.failure td").last.text_content() == printable(text)
    assert page.locator("script, img, [onmouseover]").count() == 0
    assert page.title() == "FAIL gateway · spot-chaos"
    assert not overflows(page)
