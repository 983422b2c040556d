"""Manifests to vary, and the command line as a user runs it."""

import json
import os
import queue
import subprocess
import sys
import threading
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
WORKLOADS = ROOT / "workloads"
HEALTHY = WORKLOADS / "healthy/python/service.yaml"
GATEWAY = WORKLOADS / "gateway/k8s/gateway.yaml"
COMMAND = str(Path(sys.executable).with_name("spot-chaos"))
QUICK = ("--path", "/work?ms=300", "--eviction-delay", "0")


def objects(source=HEALTHY, *, replicas=2, grace=None, prestop=None, container=None, pod=None, **env):
    """The workload and its Service, with these changes."""
    workload, service = yaml.safe_load_all(source.read_text())
    spec = workload["spec"]["template"]["spec"]
    main = spec["containers"][0]
    workload["spec"]["replicas"] = replicas
    if grace is not None:
        spec["terminationGracePeriodSeconds"] = grace
    if prestop is not None:
        main["lifecycle"] = {"preStop": {"sleep": {"seconds": prestop}}} if prestop else {}
    variables = {each["name"]: each["value"] for each in main.get("env", [])} | env
    main["env"] = [{"name": name, "value": str(value)} for name, value in variables.items()]
    main.update(container or {})
    spec.update(pod or {})
    return [workload, service]


def named(name, documents):
    """The same objects, as another service."""
    return json.loads(json.dumps(documents).replace('"service"', json.dumps(name)))


def write(folder, documents):
    path = folder / "manifests.yaml"
    path.write_text(yaml.safe_dump_all(documents))
    return path


def through_shell(script):
    """A container that runs this before it becomes the Python service."""
    return {"command": ["sh", "-c", f"{script}\nexec python3 /app/main.py"]}


def sh(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=900, **options).stdout


def cli(*arguments, env=None, timeout=900, **options):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=timeout, env=os.environ | (env or {}), check=False, **options
    )


def report(folder):
    return json.loads((folder / "report.json").read_text())


def kinds(folder, severity="error"):
    return [finding["kind"] for finding in report(folder)["findings"] if finding["severity"] == severity]


def events(folder, kind):
    with (folder / "history.jsonl").open() as history:
        return [json.loads(line) for line in history if line.startswith(f'{{"e":"{kind}"')]


class Running:
    """A command that a test disturbs at a chosen step."""

    def __init__(self, *command, env=None, cwd=None):
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | (env or {}),
            cwd=cwd,
        )
        self.output = ""
        self._lines = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self.output += line
                self._lines.put(line)
        self._lines.put(None)

    def wait_for(self, text):
        while (line := self._lines.get(timeout=300)) is not None:
            if text in line:
                return line
        raise AssertionError(f"it ended without {text!r}:\n{self.output}")

    def wait(self):
        self.process.wait(300)
        self._reader.join(30)
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.wait()
