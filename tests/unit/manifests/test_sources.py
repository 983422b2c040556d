import io
import json
import sys
from pathlib import Path

import pytest
import yaml

from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import MOST_BYTES
from spot_chaos.history.facts import Place
from spot_chaos.manifests import folders
from spot_chaos.manifests.documents import MOST_OBJECTS
from support.manifests import POD_SPEC, WEB_YAML, body, deployment, read_whole, service, write


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, **options):
    write(".", {"a.yaml": content})
    return read_whole([Path("a.yaml")], **options)


def names(*sources):
    return [str(one) for one in read_whole(list(map(Path, sources)))]


def test_a_manifest_knows_its_name_and_its_lines():
    [web] = read("# ours\n---\n" + WEB_YAML)
    assert (web.kind, web.name, web.namespace, web.body) == ("Deployment", "web", None, yaml.safe_load(WEB_YAML))
    assert web.place(*POD_SPEC, "terminationGracePeriodSeconds") == Place("a.yaml", 15)
    assert web.place(*POD_SPEC, "containers", 0, "resources", "limits") == Place("a.yaml", 17)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_alike_however_it_was_saved(encoding, newline):
    write("k8s", {"WEB.YML": ("# café\n" + WEB_YAML).replace("\n", newline).encode(encoding)})
    [web] = read_whole([Path("k8s")])
    assert web.body == yaml.safe_load(WEB_YAML)
    assert web.place("spec", "replicas").line == 7


def test_lists_give_their_items():
    typed = {"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "settings"}}]}
    empty = {"apiVersion": "v1", "kind": "List", "items": None}
    found = read({"apiVersion": "v1", "kind": "List", "items": [deployment(), typed, empty, [service()]]})
    assert list(map(str, found)) == ["Deployment/web", "ConfigMap/settings", "Service/web"]
    assert Path("a.yaml").read_text().splitlines()[found[2].place("kind").line - 1].strip() == '"kind": "Service",'


def test_standard_input_can_be_read_twice_into_fresh_objects(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(WEB_YAML.encode())))
    [first] = read_whole([Path("-")])
    first.body["spec"]["replicas"] = 9
    [second] = read_whole([Path("-")])
    assert (second.body["spec"]["replicas"], second.place(), second.where()) == (2, None, "standard input:1")


def test_a_folder_gives_its_manifests_and_nothing_else():
    local = body("Settings", "x", "tool.example/v1")
    local["metadata"]["annotations"] = {"config.kubernetes.io/local-config": "true"}
    files = {
        "web.yaml": WEB_YAML,
        "net/service.json": service(),
        "empty.yaml": "",
        "values.yaml": {"kind": "Deployment", "extraObjects": [body("Secret", "inside-values")]},
        "package.json": '{"name": "x", // no JSON',
        "spot-chaos.toml": "path = '/'",
        "cluster.yaml": {"apiVersion": "kind.x-k8s.io/v1alpha4", "kind": "Cluster"},
        "config.yaml": {"apiVersion": "v1", "kind": "Config"},
        "local.yaml": local,
        "web.yaml.bak": deployment("old"),
        ".git/a.yaml": deployment("hidden"),
        "._web.yaml": deployment("fork"),
        "node_modules/a.yaml": deployment("vendored"),
    }
    write("k8s", files)
    Path("k8s/loop").symlink_to(".")
    assert names("k8s") == ["Deployment/web", "Service/web"]


def test_an_object_given_twice_counts_once_and_namespaces_tell_objects_apart():
    write(".", {"a.yaml": [deployment(namespace="a"), deployment(namespace="b"), service()], "b.yaml": service()})
    assert names("a.yaml", "b.yaml", "a.yaml") == ["Deployment/web", "Deployment/web", "Service/web"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no Kubernetes objects in a.yaml"),
        ("replicaCount: 2", "a.yaml:1: not a Kubernetes object"),
        (WEB_YAML + "---\nspec: {}", "a.yaml:22: not a Kubernetes object"),
        (b"a: 1\n# caf\xe9\n", "a.yaml:2: not UTF-8"),
        (WEB_YAML + "---\n" + WEB_YAML.replace("45", "50"), "a.yaml:22: Deployment/web is also at a.yaml:1"),
        (WEB_YAML.replace("apiVersion: apps/v1\n", ""), "missing required field `apiVersion`"),
        (WEB_YAML.replace("apps/v1", "v1"), "a.yaml:1: there is no Deployment in v1: use apps/v1"),
        (WEB_YAML.replace("Deployment", "deployment"), "a.yaml:2: Kubernetes knows no kind 'deployment'"),
        (WEB_YAML.replace("Deployment", "'Deployment '"), "write 'Deployment'"),
        (WEB_YAML.replace("  name: web", "  labels: {}"), "a.yaml:3: this Deployment has no name"),
        (WEB_YAML.replace("45", "45s"), "a.yaml:13: spec.template.spec.terminationGracePeriodSeconds: Expected `int`"),
        (WEB_YAML.replace("sleep 5", "sleep, 5"), "a.yaml:20: spec.template.spec.containers[0].lifecycle.preStop.exec"),
        (WEB_YAML.replace("preStop", "prestop"), "a.yaml:19: Kubernetes knows no 'prestop': write 'preStop'"),
        (WEB_YAML.replace("Seconds", "seconds"), "a.yaml:13: Kubernetes knows no 'terminationGracePeriodseconds'"),
        (WEB_YAML + "          terminationGracePeriodSeconds: 9", "a.yaml:21: terminationGracePeriodSeconds belongs"),
        (WEB_YAML + "          preStop: {}", "a.yaml:21: preStop belongs in a container's `lifecycle`"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_refused_with_its_cause(content, message):
    with pytest.raises(BadInput) as refusal:
        read(content)
    assert message in str(refusal.value)


def test_what_kubernetes_takes_is_not_refused():
    probe = "          livenessProbe: {terminationGracePeriodSeconds: 9}\n          resources:\n          args: [~]\n"
    knative = body("Service", "fn", "serving.knative.dev/v1", spec={"ports": "not a core Service"})
    found = read(
        f"{WEB_YAML}{probe}---\n{json.dumps(knative)}\n---\n{json.dumps(body('Secret', 's', data={'k': None}))}"
    )
    assert [one.is_a("Deployment", "Service", "Secret") for one in found] == [True, False, True]


def test_every_file_s_problem_is_given_at_once_and_no_secret():
    write(".", {"a.yaml": "a: [", "b.yaml": body("Secret", "db", stringData={"pin": 86420})})
    with pytest.raises(BadInput) as refusal:
        names("a.yaml", "b.yaml", "c.yaml")
    assert [line[:18] for line in str(refusal.value).splitlines()] == [
        "a.yaml:2: not vali",
        "b.yaml:7: stringDa",
        "cannot read c.yaml",
    ]
    assert "86420" not in str(refusal.value)


def test_sources_that_cannot_be_used_are_refused():
    with pytest.raises(BadInput, match="no manifests were given"):
        read_whole([])
    with pytest.raises(BadInput, match="no chart is among"):
        read(WEB_YAML, values=[Path("values.yaml")])
    with pytest.raises(BadInput, match=r"cannot read .*too long"):
        names("x" * 5000)


def test_the_limits_hold(monkeypatch):
    with pytest.raises(BadInput, match="larger than the limit of 32 MiB"):
        read(b"#" * (MOST_BYTES + 1))
    with pytest.raises(BadInput, match="limit of 5,000 objects"):
        read(json.dumps(body("A", "a")) * (MOST_OBJECTS + 1))
    with pytest.raises(BadInput, match="limit of 5,000 objects"):
        names(write("halves", dict.fromkeys(["a.json", "b.json"], [body("A", "a")] * (MOST_OBJECTS // 2 + 1))))
    monkeypatch.setattr(folders, "MOST_ENTRIES", 2)
    with pytest.raises(BadInput, match="limit of 2 files"):
        names(write("many", dict.fromkeys("abc", "")))
