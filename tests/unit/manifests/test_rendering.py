"""These need helm, and kustomize or kubectl, on PATH."""

import os
import tarfile
import textwrap
from pathlib import Path

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.history.facts import Place
from spot_chaos.manifests.patch import apply_proposal, proposal_patch
from spot_chaos.manifests.target import find_target
from spot_chaos.scenario.model import Scenario
from support.manifests import POD_SPEC, WEB_YAML, body, read_whole, service, write

GRACE = (*POD_SPEC, "terminationGracePeriodSeconds")
TEMPLATE = """\
{{- /* These two lines
leave no output. */ -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {tier: a, tier: b}
spec:
  {{- if .Values.big }}
  replicas: 9
  {{- else }}
  replicas: 2
  {{- end }}
  template:
    spec:
      terminationGracePeriodSeconds: {{ .Values.grace }}
      containers:
        - name: app
          lifecycle:
            {{- toYaml .Values.lifecycle | nindent 12 }}
"""
PATCH = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 90
      containers:
        - {name: proxy, image: envoy}
"""


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hook(name, when):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  annotations: {{helm.sh/hook: '{when}'}}\n"


def chart(folder="deploy/My Chart"):
    files = {
        "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\nkubeVersion: '>=1.30.0-0'",
        "values.yaml": "grace: 30\nlifecycle: {preStop: {sleep: {seconds: 5}}}",
        "crds/crd.yaml": body("CustomResourceDefinition", "carts.shop.example", "apiextensions.k8s.io/v1"),
        "templates/web.yaml": TEMPLATE,
        "templates/hooks.yaml": "---\n".join(
            [hook("test", "test"), hook("migrate", "pre-install,pre-upgrade"), hook("wipe", "pre-delete")]
        ),
    }
    return write(folder, files)


def overlay(name="prod", **settings):
    write(
        "k8s/base", {"kustomization.yaml": {"resources": ["web.yaml"]}, "web.yaml": WEB_YAML, "unused.yaml": service()}
    )
    return write(f"k8s/{name}", {"kustomization.yaml": {"resources": ["../base"], **settings}, "patch.yaml": PATCH})


def test_a_chart_is_rendered_as_an_install_and_traced_to_its_template():
    template = str(chart() / "templates/web.yaml")
    write(".", {"a,b.yaml": "grace: 60", "last.yaml": "big: true"})
    crd, web, migrate = read_whole([Path("deploy")], values=[Path("a,b.yaml"), Path("last.yaml")], namespace="ns")
    assert (crd.kind, migrate.name, web.name, web.namespace) == ("CustomResourceDefinition", "migrate", "shop", "ns")
    assert (web.pod.spec.termination_grace_period_seconds, web.body["spec"]["replicas"]) == (60, 9)
    assert web.body["metadata"]["labels"] == {"tier": "b"}
    assert web.place(*GRACE) == Place(template, 17)
    assert web.place(*POD_SPEC, "containers", 0, "lifecycle", "preStop") == Place(template, 20)
    assert web.place("spec", "replicas") == Place(template, 9), "two lines could have given it"
    assert migrate.place("kind") is None, "three objects share the template"


def test_a_setting_outranks_the_values_and_is_never_shown():
    write(".", {"values.yaml": "grace: 60"})
    web = read_whole([chart()], values=[Path("values.yaml")], set=["grace=70,big=true"])[1]
    assert (web.pod.spec.termination_grace_period_seconds, web.body["spec"]["replicas"]) == (70, 9)
    with pytest.raises(BadInput, match="no way") as refusal:
        read_whole([write(chart(), {"templates/a.yaml": '{{ fail "no way" }}'})], set=["password=hunter 2"])
    assert "hunter" not in str(refusal.value)


def test_a_packaged_chart_has_no_places():
    with tarfile.open("shop-1.0.0.tgz", "w:gz") as archive:
        archive.add(chart(), "shop")
    web = read_whole([Path("shop-1.0.0.tgz")])[1]
    assert (web.name, web.place(*GRACE), web.where()) == ("shop", None, "the rendered chart shop-1.0.0.tgz")


def test_a_chart_that_does_not_render_gives_the_reason():
    write(chart(), {"templates/a.yaml": '{{ required "set the password" .Values.password }}'})
    with pytest.raises(BadInput, match=r"(?s)helm template shop .*set the password"):
        read_whole([Path("deploy/My Chart/Chart.yaml")])


def test_an_overlay_is_rendered_once_and_traced_to_the_file_that_decides():
    inline = "- {op: replace, path: /spec/replicas, value: 7}\n" + "#" * 300
    patches = [{"path": "patch.yaml"}, {"target": {"kind": "Deployment"}, "patch": inline}]
    overlay(namePrefix="prod-", patches=patches, configMapGenerator=[{"name": "made", "literals": ["a=b"]}])
    write("k8s/unused", {"kustomization.yaml": {"kind": "Component", "namePrefix": "x"}})
    made, web = read_whole([Path("k8s")])
    assert (web.name, [one.name for one in web.pod.spec.containers]) == ("prod-web", ["proxy", "app"])
    web.body["metadata"]["name"] = "altered-later"
    assert web.place(*GRACE) == Place("k8s/prod/patch.yaml", 7)
    assert web.place(*POD_SPEC, "containers", 1, "lifecycle", "preStop") == Place("k8s/base/web.yaml", 19)
    assert web.place(*POD_SPEC, "containers", 1, "command") == Place("k8s/base/web.yaml", 15)
    assert web.place("spec", "replicas") is None, "the base's line has no say"
    assert made.place() is None


def test_an_inline_patch_is_traced_to_its_line_in_the_kustomization():
    settings = "resources: [../base]\npatches:\n  - patch: |\n" + textwrap.indent(PATCH, " " * 6)
    settings += "  - target: {kind: Deployment}\n    patch: |\n      - {op: add, path: /spec/replicas, value: 7}\n"
    [web] = read_whole([write(overlay(), {"kustomization.yaml": settings})])
    assert web.place(*GRACE) == Place("k8s/prod/kustomization.yaml", 10)
    assert web.place("spec", "replicas") == Place("k8s/prod/kustomization.yaml", 15)


@pytest.mark.parametrize("prod", [{"patches": [{"path": "patch.yaml"}]}, {"namePrefix": "prod-"}])
def test_rival_overlays_of_one_base_are_listed(prod):
    overlay("prod", **prod), overlay("staging")
    with pytest.raises(BadInput, match=r"^there are rival versions of \S+web: give one of k8s/prod, k8s/staging$"):
        read_whole([Path("k8s")])


def test_overlays_of_one_base_that_can_run_together_are_all_read():
    overlay("prod", namespace="prod"), overlay("staging", namespace="staging")
    assert [one.namespace for one in read_whole([Path("k8s")])] == ["prod", "staging"]


@pytest.mark.parametrize(
    "files",
    [
        {"kustomization.yaml": {"secretGenerator": [{"name": "db", "literals": ["hunter2"]}]}},
        {"Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0", "templates/s.yaml": "data: { {hunter2: 1} }"},
    ],
)
def test_a_program_s_error_quotes_no_data(files):
    with pytest.raises(BadInput, match="exited with 1") as refusal:
        read_whole([write("k8s", files)])
    assert "hunter2" not in str(refusal.value)


def test_kustomize_is_preferred_and_sees_no_kubeconfig(monkeypatch):
    script = "#!/bin/sh\nprintf 'apiVersion: v1\\nkind: Note\\nmetadata: {name: %s}\\nsaw: %s' $1 $KUBECONFIG"
    (write("bin", {"kustomize": script}) / "kustomize").chmod(0o755)
    monkeypatch.setenv("KUBECONFIG", "production")
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    [note] = read_whole([overlay() / "kustomization.yaml"])
    assert (note.name, note.body["saw"]) == ("build", os.devnull)


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    with pytest.raises(BadInput, match=r"(?s)install kustomize or kubectl.*helm is not on PATH"):
        read_whole([overlay(), chart()])


def test_a_proposal_s_patch_gives_what_was_proven():
    original = read_whole([write(".", {"web.yaml": WEB_YAML}) / "web.yaml"])
    target = find_target(original, Scenario())
    patch = proposal_patch(target, grace_s=75.2, prestop_s=3)
    apply_proposal(target, grace_s=75.2, prestop_s=3)
    [patched] = read_whole([write(overlay(patches=[{"path": "patch.yaml"}]), {"patch.yaml": patch})])
    assert patched.body == target.workload.body
    assert patched.pod.spec.termination_grace_period_seconds == 76
    assert patched.body["spec"]["template"]["spec"]["containers"][0]["lifecycle"] == {
        "preStop": {"sleep": {"seconds": 3}}
    }
