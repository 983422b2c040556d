"""Small manifests for tests, as plain dictionaries."""

import json
from pathlib import Path

from click.testing import CliRunner

from spot_chaos.cli import main
from spot_chaos.manifests.objects import Manifest
from spot_chaos.manifests.reader import read_manifests
from spot_chaos.scenario.model import Scenario

POD_SPEC = ("spec", "template", "spec")
WEB_YAML = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 45
      containers:
        - name: app
          image: shop/web:1
          ports: [{name: http, containerPort: 8080}]
          lifecycle:
            preStop:
              exec: {command: [sh, -c, sleep 5]}
"""


def body(kind, name, version="v1", namespace=None, **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}


def container(name="app", image=None, ports=(8080,), prestop=None, env=None, **fields):
    """`prestop` is seconds of native sleep, a shell script, or a whole hook."""
    if isinstance(prestop, int):
        prestop = {"sleep": {"seconds": prestop}}
    elif isinstance(prestop, str):
        prestop = {"exec": {"command": ["sh", "-c", prestop]}}
    if isinstance(env, dict):
        env = [{"name": key, "value": value} for key, value in env.items()]
    return {
        "name": name,
        "image": image or f"shop/{name}:1",
        "ports": [port if isinstance(port, dict) else {"containerPort": port} for port in ports],
        **({"lifecycle": {"preStop": prestop}} if prestop else {}),
        **({"env": env} if env else {}),
        **fields,
    }


def deployment(name="web", *containers, kind="Deployment", replicas=2, grace=None, labels=None, pod=None, **fields):
    labels = labels or {"app": name}
    pod_spec = {"containers": list(containers) or [container()], "terminationGracePeriodSeconds": grace, **(pod or {})}
    template = {"metadata": {"labels": labels}, "spec": pod_spec}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template, **fields.pop("spec", {})}
    return body(kind, name, fields.pop("version", "apps/v1"), spec=spec, **fields)


def service(name="web", *ports, app="web", namespace=None, **spec):
    ports = list(ports) or [{"port": 80, "targetPort": 8080}]
    return body("Service", name, namespace=namespace, spec={"selector": {"app": app}, "ports": ports, **spec})


def pdb(name="web", **spec):
    return body("PodDisruptionBudget", name, "policy/v1", spec={"selector": {"matchLabels": {"app": "web"}}, **spec})


def node_pool(period):
    spec = {"template": {"spec": {"terminationGracePeriod": period}}}
    return body("NodePool", f"pool-{period}", "karpenter.sh/v1", spec=spec)


def manifests(*bodies):
    return [Manifest(one, origin="k8s") for one in bodies]


def read_whole(sources, namespace="default", **options):
    return read_manifests(Scenario.of({"manifests": sources, **options}), namespace).whole()


def write(folder, files):
    """Each file is a text, bytes, or values to write as JSON, which is YAML too."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(folder)


def spot_chaos(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
