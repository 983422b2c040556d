from pathlib import Path

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.scenario.file import read_scenarios
from support.manifests import write

DRILLS = """\
manifests = ["k8s", "/srv/extra.yaml", "-"]
in-flight = 20
retry_delay = "3s"
body = "${KEPT}"

[[drill]]
name = "steady"

[[drill]]
name = "paced"  # café
rate = 50
values = "prod.yaml"
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text: read_scenarios(write("my shop", {"spot-chaos.toml": text}) / "spot-chaos.toml")


def problems(read, text):
    with pytest.raises(BadInput) as refusal:
        read(text)
    return str(refusal.value).replace("my shop/spot-chaos.toml", "FILE").splitlines()


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_drills_override_the_defaults(read, encoding, newline):
    steady, paced = read(DRILLS.replace("\n", newline).encode(encoding))
    assert (steady.name, steady.in_flight, steady.retry_delay, steady.body) == ("steady", 20, 3, "${KEPT}")
    assert steady.manifests == paced.manifests == (Path("my shop/k8s"), Path("/srv/extra.yaml"), Path("-"))
    assert (paced.name, paced.in_flight, paced.rate, paced.values) == ("paced", None, 50, (Path("my shop/prod.yaml"),))


def test_with_no_tables_the_top_level_is_the_drill(read):
    assert [one.name for one in read("path = '/a'")] == ["my-shop"]
    assert [one.name for one in read("name = 'ours'")] == ["ours"]


@pytest.mark.parametrize("headers", ['{ X-Key = "a ${TOKEN} $B" }', '["X-Key: a ${TOKEN} $B"]'])
def test_header_values_come_from_the_environment(read, monkeypatch, headers):
    monkeypatch.setenv("TOKEN", r"\1${X}")
    assert read(f"headers = {headers}")[0].headers == {"X-Key": r"a \1${X} $B"}
    monkeypatch.setenv("TOKEN", "")
    assert problems(read, f"headers = {headers}") == [
        "FILE: headers: the environment variable TOKEN is not set, or is empty"
    ]


def test_every_problem_is_given_once_with_its_drill(read):
    text = "Window = 5\n[[drill]]\nname = 'a'\nretries = 'x'\n"
    text += "[[drill]]\nname = 'A'\n[[drill]]\nin-flight = 1\nin_flight = 2"
    found = problems(read, text)
    assert found[0].startswith("FILE: drill 'a': retries: ")
    assert found[1:] == [
        "FILE: unknown option 'Window': did you mean 'window'?",
        "FILE: drill 'A': another drill has this name",
        "FILE: drill 3: each [[drill]] needs a name",
        "FILE: drill 3: in_flight is given twice, with hyphens and with underscores",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[drill]\nname = 'a'", "two pairs of brackets"),
        ("[[drills]]\nname = 'a'", "did you mean [[drill]]?"),
        ("path = /a", "not valid TOML: Invalid value (at line 1"),
        (r'marker = "re:\d+"', "single quotes"),
        ("manifests = [1]", "manifests: "),
        ("headers = { A = 'hunter2", "not valid TOML"),
        ("headers = { A = ['hunter2'] }", "headers.A: "),
        ("a = " + "[" * 100_000, "nested deeper"),
        ("a." * 100_000 + "a = 1", "nested deeper"),
        ("b = {" + "a." * 100_000 + "a = 1}", "nested deeper"),
        ("seed = " + "9" * 5000, "not valid TOML"),
        ("#" * (2**20 + 1), "limit of 1 MiB"),
        ("[[drill]]\n" * 1001, "limit of 1,000 drills"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_cause(read, text, message):
    [problem] = problems(read, text)
    assert message in problem
    assert "hunter2" not in problem
