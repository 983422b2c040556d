import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spot_chaos._util import shell
from spot_chaos._util.errors import BadInput
from spot_chaos.manifests import documents
from spot_chaos.manifests.documents import DEEPEST, parse
from support.manifests import write

SCALARS = {
    "0644": 420, "0o644": 420, "0x1F": 31, "0b11": 3, "-010": -8, "08": 8, "1_000": 1000, "+5": 5, "0": 0,
    "1e3": 1000, "30.0": 30, "1.10": 1.1, ".5": 0.5, "1e999": "1e999", "1.2.3": "1.2.3", "12:30": "12:30",
    "2024-01-02": "2024-01-02", "2024-01-02T03:04:05Z": "2024-01-02T03:04:05Z", "500m": "500m", "=": "=",
    "y": True, "On": True, "NO": False, "yEs": "yEs", "~": None, "Null": None, "": None, "'yes'": "yes",
    "!!str 5": "5", "!!int '5'": 5, "!Ref x": "x", "!!binary aGk=": "hi", "<<": "<<",
}  # fmt: skip
MERGES = """\
base: &base {a: 1, b: 1}
more: &more {b: 2, c: 2}
after: {<<: *base, a: 9}
before: {a: 9, <<: *base}
both: {<<: [*base, *more]}
keys: {80: a, on: b, 1.5: c}
"""

json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=20), inner, max_size=3),
    max_leaves=10,
)
seeded = settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow], max_examples=100)


def values(text, **options):
    return [document.value for document in parse(text, "f.yaml", **options)]


@pytest.mark.parametrize(("written", "meant"), SCALARS.items())
def test_scalars_have_the_types_that_kubernetes_gives_them(written, meant):
    value = values(f"key: {written}")[0]["key"]
    assert (value, type(value)) == (meant, type(meant))


def test_scalars_merges_and_keys_agree_with_the_parser_of_kubernetes(tmp_path):
    text = MERGES + "scalars:\n" + "".join(f"- {written}\n" for written in SCALARS)
    template = 'apiVersion: v1\nkind: ConfigMap\nread: {{ .Files.Get "sample" | fromYaml | toJson }}'
    chart = {"apiVersion": "v2", "name": "c", "version": "1.0.0"}
    write(tmp_path, {"Chart.yaml": chart, "sample": text, "templates/a.yaml": template})
    theirs = json.loads(shell.run("helm", "template", tmp_path).partition("read: ")[2])
    assert values(text) == [theirs]
    assert theirs["before"] == {"a": 1, "b": 1}


def test_aliases_become_independent_copies():
    [value] = values("a: &x {list: [1]}\nb: *x\nc: {<<: *x}")
    value["b"]["list"].append(2)
    value["c"]["list"].append(3)
    assert value == {"a": {"list": [1]}, "b": {"list": [1, 2]}, "c": {"list": [1, 3]}}


def test_lines_lead_to_the_key_or_the_nearest_one_around_it():
    [_, (_, lines)] = parse("a: 1\n---\n# note\nb:\n  - c: 1\n  -\n    d: 2\n", "f")
    assert lines.along(("b", 1, "d", "deeper")) == [4, 4, 7, 7]
    assert lines.along(("missing", "b")) == [4]


def test_json_values_in_a_row_keep_their_lines():
    parsed = parse('\t{\n\t"a":1\n}\n\n{"b":\n[\n2]}{"c": 1e2}', "f")
    assert [one.value for one in parsed] == [{"a": 1}, {"b": [2]}, {"c": 100}]
    assert parsed[1].lines.along(("b", 0)) == [5, 5, 7]


def test_empty_documents_and_joined_byte_order_marks_are_nothing():
    assert values("---\n# only a comment\n---\na: 1\n...\n---\n\ufeffb: 2\n---\n") == [{"a": 1}, {"b": 2}]


def test_the_last_of_a_repeated_key_wins_with_a_warning_where_that_changes_something():
    warnings = {}
    text = "a: 1\na: 1\nb: {x: 1}\nb: {z: hunter2}\nc: {<<: {k: 1}, k: 2}"
    assert values(text, warn=warnings.__setitem__) == [{"a": 1, "b": {"z": "hunter2"}, "c": {"k": 2}}]
    assert warnings == {
        4: "'b' is given twice, and as in kubectl only this last one counts; is a `---` missing between two objects?"
    }


def test_countless_small_lists_are_refused(monkeypatch):
    monkeypatch.setattr(documents, "MOST_COLLECTIONS", 3)
    assert values("[[], {}]") == [[[], {}]]
    with pytest.raises(BadInput, match="limit of 3 lists and mappings"):
        values("[[], {}, []]")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n\tb: 1", "f.yaml:2: not valid YAML"),
        ('{"a": 1,\n "b" 2 "c"}', "f.yaml:2: not valid YAML or JSON"),
        ("a:\n\tb: 1", "spaces, not tabs"),
        ("a:\xa01\nb: 2", "no-break space"),
        ("```yaml\na: 1", "Markdown fence"),
        ("a: \x01", "control characters"),
        ("a: .inf", "f.yaml:1: Kubernetes takes no infinity"),
        ("~: 1", "a key is empty"),
        ("a: {<<: 5}", "takes a mapping"),
        ("a: &x [*x]", "no earlier anchor"),
        ("a: &x 1\n---\nb: *x", "f.yaml:3: an alias names no earlier anchor"),
        ("a: {{ .Values.a }}", "looks like a template"),
        ("{{- if .Values.a }}\na: 1", "looks like a template"),
        pytest.param("[" * 500_000, "nest", id="flow"),
        pytest.param('{"a":' * 500_000, "nest", id="json"),
        pytest.param("- " * 500_000, "deeper than the limit", id="block"),
        pytest.param(f"a: &x {'[' * 150}{']' * 150}\nb: {'[' * 150}*x", "deeper than the limit", id="by alias"),
        pytest.param(f"a: &x {'x' * 2**20}\nb: [*x, *x, *x, *x]", "aliases expand past", id="long text"),
        pytest.param(
            "k0: &k0 x\n" + "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n},' * 9}]\n" for n in range(30)),
            "aliases expand past",
            id="laughs",
        ),
    ],
)
def test_bad_text_is_refused_with_its_line(text, message):
    with pytest.raises(BadInput) as refusal:
        values(text)
    assert message in str(refusal.value)


def test_nesting_up_to_the_limit_is_read():
    text = "[" * DEEPEST + "]" * DEEPEST
    assert values(text) == [json.loads(text)]


@pytest.mark.parametrize("line", ["p: *hunter2", 'p: "hunter2', "p: hunter2: x", "p: @hunter2"])
def test_a_refusal_never_quotes_a_value(line):
    with pytest.raises(BadInput) as refusal:
        values(line)
    assert "hunter2" not in str(refusal.value)


@seeded
@given(json_values, st.booleans(), st.sampled_from([None, 2, "\t"]))
def test_any_json_is_read_as_json_reads_it(value, ensure_ascii, indent):
    assert values(json.dumps({"k": value}, ensure_ascii=ensure_ascii, indent=indent)) == [{"k": value}]


@seeded
@given(json_values)
def test_any_quoted_yaml_is_read_back(value):
    assert values(yaml.safe_dump({"k": value}, default_style='"')) == [{"k": value}]


@seeded
@given(st.lists(st.sampled_from([*"[]{}:,-?|>'\"#\n\t ", "&a ", "*a", "<<", "a", "1", "!!int ", "!!binary ", "---"])))
def test_any_text_gives_json_values_or_a_refusal(pieces):
    try:
        read = values("".join(pieces))
    except BadInput:
        return
    assert json.loads(json.dumps(read, allow_nan=False)) == read
