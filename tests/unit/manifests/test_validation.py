import re
import runpy
from pathlib import Path

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.manifests.built_in import built_in_api
from spot_chaos.manifests.reader import read_manifests
from spot_chaos.scenario.model import Scenario
from support.manifests import WEB_YAML, body, deployment, pdb, write

ROLLOUT_YAML = WEB_YAML.replace("apps/v1", "argoproj.io/v1alpha1").replace("Deployment", "Rollout")
GRACE = "terminationGracePeriodSeconds"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda content: read_manifests(Scenario.of({"manifests": write("k8s", {"a.yaml": content})}))


@pytest.mark.parametrize("text", [WEB_YAML, ROLLOUT_YAML, WEB_YAML.replace("apps/v1", "apps/v1beta2")])
@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [
        (GRACE, "terminationGracePeriodSecond", 13),
        (GRACE, "terminationGracePeriod", 13),
        (GRACE, "gracePeriodSeconds", 13),
        (GRACE, "termination_grace_period_seconds", 13),
        ("replicas", "replica", 6),
        ("replicas", "replicaCount", 6),
        ("lifecycle", "lifecylce", 18),
        ("preStop", "preStopHook", 19),
        ("containerPort", "containerPrt", 17),
        ("kind", "Kind", 2),
    ],
)
def test_a_misspelt_field_is_refused_with_the_right_one(read, text, right, wrong, line):
    with pytest.raises(BadInput, match=f"a.yaml:{line}: Kubernetes knows no '{wrong}': write '{right}'"):
        read(text.replace(right, wrong))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WEB_YAML.replace("Deployment", "Deploymnet"), "write 'Deployment'"),
        (WEB_YAML.replace("Deployment", "Deploy"), "has no kind 'Deploy' in apps/v1"),
        (WEB_YAML.replace("apps/v1", "app/v1"), "use apps/v1"),
        (WEB_YAML.replace("kind: Deployment\n", ""), "missing required field `kind`"),
        (WEB_YAML.replace("metadata:\n  name: web\n", ""), "missing required field `metadata`"),
        (ROLLOUT_YAML.replace("Rollout", "Rolout"), "write 'Rollout'"),
        (body("Ingres", "web", "networking.k8s.io/v1"), "write 'Ingress'"),
        (WEB_YAML.replace("exec: {command: [sh, -c, sleep 5]}", "command: [sleep, '5']"), "only exec, httpGet, sleep"),
        (pdb(selector={"app": "web"}), "only matchExpressions, matchLabels"),
        (pdb(minAvailible=1), "write 'minAvailable'"),
        (body("PodDisruptionBudget", "a", "policy/v1", spec={"selectors": {}}), "write 'selector'"),
        (deployment(pod={"replicas": 3}), "replicas belongs in"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else None,
)
def test_what_would_be_dropped_or_read_as_a_default_is_refused(read, content, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        read(content)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (deployment(pod={"quantumZone": "a"}), "has no field 'quantumZone' here"),
        (deployment(pod={"hostnames": ["a"]}), "write 'hostname'"),
        (WEB_YAML + "            onPause: {}", "a.yaml:21: Kubernetes 1."),
        (WEB_YAML + "          stdin: 'true'", "a.yaml:21: 'stdin' must be true or false"),
        (WEB_YAML + "          volumeMounts: [{name: a}]", "'mountPath' is required"),
        (ROLLOUT_YAML + "          quantumZone: a", "has no field 'quantumZone' here"),
        (body("Wormhole", "w", "networking.k8s.io/v1"), "has no kind 'Wormhole'"),
        (deployment(version="apps/v2"), "there is no Deployment in apps/v2"),
        (deployment(version="apps/v1beta2"), "do not serve apps/v1beta2"),
        (deployment(kind="CloneSet", version="apps.kruise.io/v1alpha1"), "runs pods, but its kind is not"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else None,
)
def test_what_may_be_newer_or_changes_no_verdict_is_read_and_named(read, content, warning):
    reading = read(content)
    assert (len(reading.whole()), len(reading.warnings)) == (1, 1)
    assert warning in reading.warnings[0]


def test_sound_objects_give_no_warning(read):
    limits = "          resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 0.5}}\n"
    rollout = ROLLOUT_YAML + "  strategy: {canary: {steps: []}}\n  restartAt: '2030-01-01T00:00:00Z'\n"
    assert read(f"{WEB_YAML}{limits}status: {{anything: 1}}\n---\n{rollout}").warnings == []


def test_the_table_has_the_pod_of_the_installed_client():
    script = runpy.run_path(str(Path(__file__).parents[3] / "scripts/kubernetes_fields.py"))
    shapes = {}
    script["shape_of"]("V1Deployment", shapes)
    assert shapes["V1PodSpec"][GRACE] == "int"
    assert shapes.items() <= built_in_api().shapes.items(), "run scripts/kubernetes_fields.py"
