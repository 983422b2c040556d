"""Drills each real server as a new user would, and compares the verdict with the truth.

    clusters/offline/lab run python bench/servers.py [--protocols] [--jobs N] [NAME…]

It needs the images of `make -C workloads/servers`, or with --protocols those of `make -C workloads/protocols`, and is
quickest on a cluster kept by `spot-chaos up`. Exits with 1 on a wrong verdict, first finding or fix. docs/servers.md
has the method.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from commands import reports
from server_table import (
    GRACE_S,
    HTTP1_SERVERS,
    PORT,
    PRESTOP_S,
    PROTOCOL_SERVERS,
    SIDECAR_IMAGE,
    Variant,
    row,
    variants,
)

from spot_chaos.judge.runtimes import known_runtimes

VERDICTS = {0: "pass", 1: "fail", 2: "bad input", 3: "inconclusive"}


def manifest(variant: Variant) -> dict[str, Any]:
    labels = {"app": variant.server}
    check = {"httpGet": {"path": variant.probe, "port": PORT}} if variant.probe else {"tcpSocket": {"port": PORT}}
    server = {
        "name": variant.server,
        "image": variant.tag,
        "command": variant.argv,
        "env": [{"name": name, "value": value} for name, value in variant.env.items()],
        "readinessProbe": {**check, "periodSeconds": 1},
        "lifecycle": {"preStop": {"sleep": {"seconds": PRESTOP_S}}},
    }
    pod: dict[str, Any] = {"terminationGracePeriodSeconds": GRACE_S, "containers": [server]}
    if variant.sidecar:
        sidecar = {"name": "sidecar", "image": SIDECAR_IMAGE, "command": shlex.split(variant.sidecar)}
        pod["initContainers"] = [{**sidecar, "restartPolicy": "Always"}]
    template = {"metadata": {"labels": labels}, "spec": pod}
    objects = [
        ("apps/v1", "Deployment", {"replicas": 2, "selector": {"matchLabels": labels}, "template": template}),
        ("v1", "Service", {"selector": labels, "ports": [{"port": 80, "targetPort": PORT}]}),
    ]
    named = {"name": variant.server}
    items = [{"apiVersion": version, "kind": kind, "metadata": named, "spec": spec} for version, kind, spec in objects]
    return {"apiVersion": "v1", "kind": "List", "items": items}


def drill(variant: Variant, scratch: Path) -> tuple[str, bool]:
    """Its row of the table, and whether all of it is right."""
    folder = scratch / f"{variant.server}-{variant.name}"
    folder.mkdir()
    (folder / "app.json").write_text(json.dumps(manifest(variant), indent=1))
    with (folder / "terminal.txt").open("w") as terminal:
        command = ["spot-chaos", "run", "app.json", *variant.flags]
        code = subprocess.run(command, cwd=folder, stdout=terminal, stderr=subprocess.STDOUT).returncode
    verdict = VERDICTS.get(code, f"exit {code}")
    findings = [finding for report in reports(folder) for finding in report["findings"]]
    first = findings[0] if findings and verdict != "pass" else {"kind": "", "fix": ""}

    cells = [(verdict, verdict == variant.truth), (first["kind"], first["kind"] in (variant.cause or [""]))]
    if variant.cause:
        runtime = next(runtime for runtime in known_runtimes() if runtime.name == variant.runtime)
        fix = runtime.fix(first["kind"])
        own = fix is not None and fix in first["fix"]
        cells.append((f"{runtime.name}'s, as in `{variant.fixed_by}`" if own else f"not {runtime.name}'s", own))
    else:
        cells.append(("", True))
    shown = [text if right else f"**{text or 'none'}** (wrong)" for text, right in cells]
    return row(variant.server, variant.name, variant.truth, *shown), all(right for _, right in cells)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="SERVER, VARIANT or SERVER/VARIANT; all by default")
    parser.add_argument("--protocols", action="store_true", help="drill the HTTP/2, gRPC and WebSocket servers")
    parser.add_argument("--jobs", type=int, default=1, help="how many commands run at once")
    options = parser.parse_args()
    try:
        chosen = variants(PROTOCOL_SERVERS if options.protocols else HTTP1_SERVERS, options.names)
    except ValueError as error:
        parser.error(str(error))
    scratch = Path(tempfile.mkdtemp(prefix="servers-"))
    print(f"Manifests and reports go to {scratch}", file=sys.stderr)
    print(row("Server", "Variant", "Truth", "Verdict", "First finding", "Printed fix"))
    print("|---" * 6 + "|", flush=True)
    wrong = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for line, right in pool.map(lambda variant: drill(variant, scratch), chosen):
            print(line, flush=True)
            wrong += not right
    print(f"\n{len(chosen) - wrong} of {len(chosen)} are right.")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
