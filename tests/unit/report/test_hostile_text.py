"""Whatever a pod, a cluster or a manifest says stays text. tests/e2e/test_html_page.py does the same in a browser."""

import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from spot_chaos._util.text import harmless, printable
from spot_chaos.history.events import Trouble
from spot_chaos.report.data import junit_xml, report_json
from spot_chaos.report.github import announce
from spot_chaos.report.live import LiveView
from spot_chaos.report.markdown import markdown
from spot_chaos.report.page import report_html
from spot_chaos.report.terminal import plain_text, render
from support.results import HOSTILE, hostile

each_text = pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)


def assert_inert(output):
    for line in output.split("\n"):
        assert line.isprintable()
        assert not line.lstrip().startswith("::")
        assert "##[" not in line


class Outline(HTMLParser):
    """A document's elements with their attributes' names, and its text."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        if tag != "br":
            self.elements.append((tag, [name for name, _ in attrs]))

    def handle_data(self, data):
        self.text += data


@each_text
def test_in_the_assertion_message(text):
    message = plain_text(hostile(text))
    assert_inert(message)
    assert len(message) < 100_000


@pytest.mark.parametrize("name", ["markup", "script", "backticks", "cdata", "replacement"])
def test_the_terminal_shows_harmless_text_unchanged(name):
    assert f"+8.00 s  [app] {HOSTILE[name]}" in plain_text(hostile(HOSTILE[name]))


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[2J\x00\u202e\tb") == "a\\x1b[2J\\x00\\u202e    b"


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.lists(st.sampled_from([":", "::", "#", "##[", "[", " ", "\n", "\r", "error", "x" * 17])), st.integers(20, 130)
)
def test_wrapping_at_any_width_makes_no_command(pieces, width):
    screen = io.StringIO()
    Console(file=screen, width=width).print(render(hostile("".join(pieces) + " a::b" * 30)))
    assert_inert(screen.getvalue())


@each_text
def test_in_progress_lines(text):
    stream = io.StringIO()
    with LiveView(stream) as view:
        view.step(text)
        view.listener("drill")(Trouble(message=text))
    assert "drill: trouble:" in stream.getvalue()
    assert_inert(stream.getvalue())


@each_text
def test_in_an_error_message(text):
    assert_inert(harmless(f"its last lines:\n{text}"))


@each_text
def test_in_json(text):
    assert json.loads(report_json(hostile(text)))["pods"][0]["log"][0]["text"] == text


@each_text
def test_in_junit(text):
    root = ElementTree.fromstring(junit_xml(hostile(text)))
    assert [element.tag for element in root.iter()] == ["testsuites", "testsuite", "testcase", "failure"]
    assert root.find(".//failure").text == plain_text(hostile(text))


@each_text
def test_in_html(text):
    page = Outline(report_html(hostile(text)).decode())
    assert page.elements == Outline(report_html(hostile("harmless")).decode()).elements
    assert printable(text) in page.text
    assert page.text.replace("\n", "").isprintable()


@each_text
def test_in_the_step_summary(text):
    to_html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
    page = Outline(to_html(markdown(hostile(text))))
    assert page.elements == Outline(to_html(markdown(hostile("harmless")))).elements
    assert printable(f"[app] {text}", 300) in page.text


@each_text
def test_in_an_annotation(text, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    lines = []
    announce(hostile(text), lines.append)
    [line] = lines
    message = re.fullmatch("::error title=gateway%3A drain-gave-up::(.*)", line)[1]
    assert_inert(message)
    assert len(message) < 4096
    assert "Fix: " in message
