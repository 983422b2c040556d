"""A repository's root, with all else that it holds. These need helm and kubectl on PATH."""

import json
from pathlib import Path

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.drill.plan import Plan
from spot_chaos.scenario.model import Scenario
from support.manifests import WEB_YAML, body, container, deployment, pdb, service, spot_chaos, write

CHART = "apiVersion: v2\nname: other\nversion: 1.0.0\n"
OTHER_YAML = WEB_YAML.replace("web", "other")
HELM_RELEASE = body("HelmRelease", "shop", "helm.toolkit.fluxcd.io/v2", spec={})


@pytest.fixture(autouse=True)
def _in_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "repository", {"k8s/web.yaml": WEB_YAML}))


def budget(*arguments):
    result = spot_chaos("budget", ".", "--json", *arguments)
    return result.exit_code, json.loads(result.stdout or "{}"), result.stderr


def names(document):
    return [one["name"] for one in document["workloads"]]


def test_what_is_no_manifest_is_no_error():
    flux = body("Kustomization", "apps", "kustomize.toolkit.fluxcd.io/v1", spec={"path": "./k8s"})
    files = {
        "flux/kustomization.yaml": flux,
        "flux/other.yaml": OTHER_YAML,
        "audit.yaml": {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": []},
        "kubelet.yaml": {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"},
        "pipeline.yaml": {"kind": "pipeline", "metadata": {"name": "ci"}},
        "page.yaml": "{{ if .x }}\nkind: note\nmetadata: {{ .y }}",
        "library/Chart.yaml": CHART + "type: library",
    }
    write(".", files)
    code, document, complaints = budget()
    assert (code, names(document), complaints) == (0, ["other", "web"], "")


def test_a_linked_folder_is_read_once_and_a_broken_link_is_named():
    write("../elsewhere", {"other.yaml": OTHER_YAML.replace("45", "999")})
    for name, target in [("linked", "../../elsewhere"), ("again", "linked"), ("up", "..")]:
        Path("k8s", name).symlink_to(target)
    code, document, _ = budget()
    assert (code, names(document)) == (1, ["web", "other"])
    Path("../elsewhere").rename("../gone")
    code, _, complaints = budget("--workload", "web")
    assert code == 2
    assert "cannot read k8s/linked" in complaints


def test_a_repeated_key_is_read_as_kubectl_does_with_a_warning():
    write("k8s", {"web.yaml": WEB_YAML + "      terminationGracePeriodSeconds: 50\n"})
    code, document, complaints = budget()
    assert (code, document["workloads"][0]["grace_s"]) == (0, 50)
    assert "warning: k8s/web.yaml:21: 'terminationGracePeriodSeconds' is given twice" in complaints
    assert Plan.of(Scenario.of({"manifests": "k8s"})).warnings == document["warnings"]


@pytest.mark.parametrize(
    "files",
    [
        {"broken/Chart.yaml": CHART, "broken/templates/a.yaml": '{{ required "a value" .Values.x }}'},
        {"broken/kustomization.yaml": {"resources": ["missing.yaml"]}},
        {"broken/kustomization.yaml": "resources: ["},
        {"broken/a.yaml": OTHER_YAML.replace("45", "{{ .Values.grace }}")},
        {"broken/a.yaml": OTHER_YAML.replace("Deployment", "Deploymnet")},
    ],
)
def test_a_broken_manifest_is_named_and_the_rest_reported_with_no_pass_while_it_could_matter(files):
    write(".", files)
    code, document, complaints = budget()
    assert (code, names(document), [one["could_matter"] for one in document["unread"]]) == (2, ["web"], [True])
    assert "broken" in complaints
    assert "No verdict" in spot_chaos("budget", ".").stdout
    code, _, complaints = budget("--workload", "web")
    assert (code, "broken" in complaints) == (0, True)
    assert budget("--exclude", "broken")[::2] == (0, "")
    assert budget("--window", 20)[0] == 1
    assert "broken" in budget("--workload", "other")[2]
    with pytest.raises(BadInput, match=r"(?s)broken.*--exclude"):
        Plan.of(Scenario.of({"manifests": ".", "workload": "web"}))


@pytest.mark.parametrize(
    ("broken", "code"),
    [
        (pdb("guard", minAvailable=[2]), 2),
        (pdb("guard", minAvailable=[2], selector={}), 2),
        (pdb("guard", minAvailable=[2], selector={"matchLabels": {"app": "other"}}), 0),
        (
            body("HorizontalPodAutoscaler", "a", "autoscaling/v2", spec={"scaleTargetRef": {"name": "web", "kind": 1}}),
            2,
        ),
        (body("ConfigMap", "waits", data={"WAIT": 5}), 2),
        (body("ConfigMap", "unused", data={"WAIT": 5}), 0),
        (WEB_YAML + "}", 2),
    ],
)
def test_what_could_change_the_chosen_workload_s_budget_matters(broken, code):
    web = deployment("web", container(envFrom=[{"configMapRef": {"name": "waits"}}]))
    write("k8s", {"web.yaml": web, "broken.yaml": broken})
    assert budget("--workload", "web")[0] == code


def test_rivals_take_one_line_and_matter_only_where_they_bear_on_a_workload():
    for folder in ("dev", "prod"):
        write(folder, {f"{number}.yaml": body("ConfigMap", f"c{number}", data={"in": folder}) for number in range(30)})
    code, _, complaints = budget()
    assert (code, complaints.count("\n")) == (0, 1)
    assert complaints.endswith("ConfigMap/c0, ConfigMap/c1 and 28 more: give one of dev, prod\n")
    write(
        ".", {f"{one}/in.yaml": body("Ingress", "web", "networking.k8s.io/v1", status=one) for one in ("dev", "prod")}
    )
    assert budget()[0] == 0
    write(".", {"dev/other.yaml": OTHER_YAML, "prod/other.yaml": OTHER_YAML.replace("45", "50")})
    assert (budget()[0], budget("--workload", "web")[0], budget("--workload", "other")[0]) == (2, 0, 2)
    write(".", {"dev/pdb.yaml": pdb(minAvailable=1), "prod/pdb.yaml": pdb(minAvailable=2)})
    assert budget("--workload", "web")[0] == 2


def test_rivals_for_the_only_workload_take_one_line():
    write(".", {"prod/web.yaml": WEB_YAML.replace("45", "50"), "prod/service.yaml": service()})
    assert budget() == (
        2,
        {},
        "spot-chaos: prod/web.yaml:1: Deployment/web is also at k8s/web.yaml:1, and differs: give one of them\n",
    )


def test_a_helm_release_says_to_render_its_chart():
    write("flux", {"release.yaml": HELM_RELEASE, "service.yaml": service()})
    assert "HelmRelease/shop are in a chart: render its chart" in spot_chaos("budget", "flux").stderr
    assert "HelmRelease/shop are not read: render the chart" in budget()[2]
