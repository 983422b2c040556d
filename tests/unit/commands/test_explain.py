import re

import pytest
from click.testing import CliRunner

from spot_chaos.cli import main
from spot_chaos.judge.kinds import KINDS
from spot_chaos.judge.runtimes import identify


def explain(*arguments):
    return CliRunner().invoke(main, ["explain", *arguments])


def test_with_no_kind_it_lists_them_all():
    assert re.findall(r"^\S+", explain().stdout, re.M) == list(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_a_page_with_no_link_into_a_checkout(kind):
    heading, first, *_ = explain(kind).stdout.split("\n\n")
    assert heading == kind
    assert len(first) > 50
    assert "](" not in explain(kind).stdout


def test_a_page_has_its_own_text_and_each_runtimes_fix():
    page = explain("No_Drain").stdout
    assert "dropped its open work" in page
    assert "drain-gave-up" not in page
    for program in ("go", "node", "nginx"):
        runtime = identify([program], [], "")
        assert f"{runtime.name}:\n  {runtime.fix('no-drain')}\n" in page


@pytest.mark.parametrize(("typed", "hint"), [("no-drian", "did you mean 'no-drain'?"), ("xyz", "lists them")])
def test_an_unknown_kind_is_bad_input(typed, hint):
    result = explain(typed)
    assert result.exit_code == 2
    assert hint in result.stderr
