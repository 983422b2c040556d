"""`run --all` on a kept cluster, against a command for each service. Every option but the path is at its default."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from commands import WORKLOADS, kept_cluster, outcome, reports, timed

SERVICE = (WORKLOADS / "healthy/python/service.yaml").read_text()
PORTS = "          ports:\n"
FAULTY = {
    "abrupt": SERVICE.replace(PORTS, f"          env: [{{name: GRACEFUL, value: 'false'}}]\n{PORTS}"),
    "boastful": SERVICE.replace(PORTS, f"          env: [{{name: FAULT, value: false-marker}}]\n{PORTS}"),
}
MISSING = SERVICE.replace("spot-chaos/faulty:dev", "spot-chaos/never-built:dev\n          imagePullPolicy: Never")


def write(folder: Path, services: dict[str, str]) -> Path:
    folder.mkdir()
    for name, text in services.items():
        (folder / f"{name}.yaml").write_text(text.replace(": service\n", f": {name}\n"))
    return folder


def with_healthy(services: dict[str, str], total: int) -> dict[str, str]:
    return services | {f"healthy-{number}": SERVICE for number in range(total - len(services))}


def drill(manifests: Path, out: Path, path: str, *options: str) -> float:
    return timed("spot-chaos", "run", manifests, "--path", path, "--out", out, *options, codes=(0, 1, 2, 3))


def fleet(manifests: Path, path: str) -> tuple[float, dict[str, str]]:
    out = manifests.with_name(f"{manifests.name}-out")
    seconds = drill(manifests, out, path, "--all")
    rows = json.loads((out / "index.json").read_text())["drills"]
    reclaims = len({report["noticed_at"] for report in reports(out)})
    print(f"{len(rows)} workloads with --all: {seconds:.0f} s, with verdicts from {reclaims} reclaims", flush=True)
    return seconds, {row["name"]: ": ".join(filter(None, (row["verdict"], row.get("cause")))) for row in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--services", type=int, default=30)
    parser.add_argument("--path", default="/work?ms=300")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, kept_cluster():
        folder, alone, seconds = Path(temporary), {}, []
        many = write(folder / "many", with_healthy(FAULTY, arguments.services))
        for _ in range(2):  # once for each spot node, to bring it the image
            drill(many / "healthy-0.yaml", folder / "warm", arguments.path)
        for file in sorted(many.iterdir()):
            seconds.append(drill(file, folder / file.stem, arguments.path))
            alone[file.stem] = outcome(reports(folder / file.stem)[0])
        one_s = statistics.median(seconds)
        print(f"{len(alone)} one by one: {sum(seconds):.0f} s, {one_s:.1f} s each", flush=True)
        twelve_s, twelve = fleet(
            write(folder / "twelve", with_healthy(FAULTY | {"missing": MISSING}, 12)), arguments.path
        )
        many_s, together = fleet(many, arguments.path)
    print(f"Twelve take {twelve_s / one_s:.1f} times one drill's time (goal 4).")
    print(f"{len(alone)} finish {sum(seconds) / many_s:.1f} times sooner than one by one (goal 8).")
    expected = alone | {"missing": "bad-input"}
    if wrong := [(name, found) for name, found in (*twelve.items(), *together.items()) if found != expected.get(name)]:
        raise SystemExit(f"not as one by one: {wrong}")
    print(f"Each verdict and first finding is the same: {sorted(set(expected.values()))}")


if __name__ == "__main__":
    main()
