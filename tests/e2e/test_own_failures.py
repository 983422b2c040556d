"""The harness breaks in the middle of a healthy service's drill. It may pass or be inconclusive; it may never fail."""

import os
import signal
import sys

import psutil
import pytest

from support.drills import COMMAND, HEALTHY, QUICK, Running, cli, events, objects, report, sh, through_shell, write


def drill(folder, *options):
    return Running(COMMAND, "run", HEALTHY, *QUICK, *options, "--out", folder)


def children(run, word):
    return [child for child in psutil.Process(run.process.pid).children() if word in " ".join(child.cmdline())]


def control_plane(run):
    doomed = run.wait_for("notice on").split("notice on ")[1].split(":")[0]
    return doomed.rpartition("-")[0] + "-control-plane"


def assert_inconclusive(run, folder, *causes):
    assert run.wait() == 3, run.output
    finding = report(folder)["findings"][0]
    assert finding["kind"] == "harness-trouble"
    assert any(cause in finding["summary"] for cause in causes), finding
    assert cli("report", folder).returncode == 3


@pytest.mark.parametrize(("part", "cause"), [("spot_chaos.load", "Locust"), ("journalctl", "stopped reporting")])
@pytest.mark.slow
def test_a_child_process_dies(tmp_path, part, cause):
    with drill(tmp_path) as run:
        run.wait_for("notice on")
        children(run, part)[-1].kill()
        assert_inconclusive(run, tmp_path, cause)


@pytest.mark.parametrize("handler", ["builtin", "none"])
@pytest.mark.slow
def test_the_metadata_server_dies(spot, spot_metadata, handler):
    app = spot.deploy(HEALTHY, handler=handler)
    with app.load(path="/work?ms=300"):
        spot_metadata.close()
        result = spot.reclaim(app, window=20)
    assert result.verdict == "inconclusive"
    assert "metadata server" in result.findings[0].summary


@pytest.mark.slow
def test_the_output_disk_fills(tmp_path):
    small_disk = (
        'mount -t tmpfs -o size=100k tmpfs "$1"; "${@:3}" --out "$1"; code=$?; cp "$1"/history.jsonl "$2"; exit $code'
    )
    (tmp_path / "disk").mkdir()
    (tmp_path / "copy").mkdir()
    private = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    script = ["bash", "-c", small_disk, "bash", tmp_path / "disk", tmp_path / "copy"]
    with Running(*private, *script, COMMAND, "run", HEALTHY, *QUICK) as run:
        assert run.wait() == 3, run.output
    assert "No space left" in run.output
    assert cli("report", tmp_path / "copy").returncode == 3
    assert report(tmp_path / "copy")["requests"]["sent"] > 0


@pytest.mark.alone
@pytest.mark.slow
def test_a_log_that_rotates_through_100_mb_is_whole(spot, tmp_path):
    chatter = 'for part in 1 2 3 4; do seq -f "$part %0998.0f" 25000; sleep 4; done'
    hook = {"exec": {"command": ["bash", "-c", f"({chatter}) >/proc/1/fd/1"]}}
    container = through_shell("") | {"lifecycle": {"preStop": hook}}
    app = spot.deploy(write(tmp_path, objects(grace=120, container=container)))
    with app.load(path="/work?ms=300"):
        result = spot.reclaim(app, eviction_delay=0)

    result.assert_drained()
    (log,) = (result.folder / "logs").glob(f"{result.pods[0].name}*")
    with log.open() as lines:
        numbered = [(line[-1001], int(line[-999:])) for line in lines if len(line) > 1000]
    assert numbered == [(part, n) for part in "1234" for n in range(1, 25001)]


@pytest.mark.own_cluster
@pytest.mark.parametrize(
    ("harm", "causes"),
    [
        pytest.param("docker exec {} pkill -9 kube-apiserver", ["API server"], id="api-server"),
        pytest.param("docker kill {}", ["API server", "stopped reporting"], id="survivor"),
        pytest.param("docker pause {}", ["API server", "silent"], id="frozen-survivor"),
    ],
)
@pytest.mark.slow
def test_the_cluster_fails(tmp_path, harm, causes):
    with drill(tmp_path, "--eviction-delay", 2) as run:
        node = control_plane(run)
        sh(*harm.format(node).split())
        assert_inconclusive(run, tmp_path, *causes)
    assert node not in sh("docker", "ps", "--all")


RELAY = """
import asyncio, gc, sys
gc.disable()  # asyncio holds no reference to the task of a half-closed connection
async def pipe(reader, writer):
    while data := await reader.read(1 << 16):
        writer.write(data)
        await writer.drain()
    writer.write_eof()
async def relay(reader, writer):
    engine_reader, engine_writer = await asyncio.open_unix_connection(sys.argv[2])
    await asyncio.gather(pipe(reader, engine_writer), pipe(engine_reader, writer), return_exceptions=True)
    writer.close()
    engine_writer.close()
async def main():
    server = await asyncio.start_unix_server(relay, sys.argv[1])
    print("relaying", flush=True)
    await server.serve_forever()
asyncio.run(main())
"""


@pytest.mark.own_cluster
@pytest.mark.slow
def test_the_docker_engine_dies(tmp_path):
    """It is reached through a relay, and that is what dies: the machine's engine is not a test's to kill."""
    engine = (
        sh("docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}").strip().removeprefix("unix://")
    )
    with Running(sys.executable, "-c", RELAY, tmp_path / "s", engine) as relay:
        relay.wait_for("relaying")
        options = [*QUICK, "--eviction-delay", 2, "--out", tmp_path / "out"]
        with Running(COMMAND, "run", HEALTHY, *options, env={"DOCKER_HOST": f"unix://{tmp_path}/s"}) as run:
            node = control_plane(run)
            relay.process.send_signal(signal.SIGKILL)
            assert_inconclusive(run, tmp_path / "out", "Docker engine")
    assert events(tmp_path / "out", "notice")
    assert f"removed {node.removesuffix('-control-plane')}" in cli("down").stdout
