"""One run: start the command, load it, stop it, and judge the history."""

import shutil
import socket
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos._util.interrupts import uninterrupted
from spot_chaos.history.events import Deployed, Notice, PodDeleting, PodPlaced
from spot_chaos.history.facts import BARE_PROCESS, Container, Workload
from spot_chaos.history.recorder import Listener, Recorder
from spot_chaos.judge.result import Result
from spot_chaos.load.addresses import is_loopback, resolve
from spot_chaos.load.messages import Destination
from spot_chaos.load.run import LoadRun
from spot_chaos.measure.process import Launch, MeasuredProcess
from spot_chaos.measure.supervisor import CONTAINER, POD
from spot_chaos.report.folder import prepare, publish
from spot_chaos.scenario.model import Scenario

NODE = "local"
# Routing moves before a pod's stop signal, so no request is on its way in just as the signal comes.
LAST_ARRIVALS_S = 0.2
NO_NODE_KILL_S = 60.0  # puts the notice's deadline safely after the grace


def path_of(url: str) -> str:
    resolve(url)
    parts = urlsplit(url)
    return urlunsplit(("", "", parts.path or "/", parts.query, ""))


def check(url: str, launch: Launch) -> Destination:
    target = resolve(url)
    if not is_loopback(target):
        raise BadInput(f"{target.host} is not on loopback: give the URL at which the command will listen, on localhost")
    if not shutil.which(launch.command[0]):
        raise BadInput(f"cannot run {launch.command[0]}: it is not on PATH, or not executable")
    if _listens(target):
        raise BadInput(f"something already listens at {target.authority}: end it, or give the command another port")
    return target


def run_trial(scenario: Scenario, url: str, launch: Launch, folder: Path, listener: Listener | None = None) -> Result:
    target = check(url, launch)
    history = prepare(folder)
    recorder = Recorder(listener)
    recorder.redactor.hide(scenario.secret_values())
    workload = Workload(
        kind=BARE_PROCESS,
        name=Path(launch.command[0]).name,
        grace_s=launch.grace_s,
        containers=(Container(name=CONTAINER),),
    )
    parts = ExitStack()
    parts.callback(recorder.close)
    try:
        recorder.begin(history, scenario)
        recorder.drill.emit_all([Deployed(workload=workload, attribution="single"), PodPlaced(pod=POD, node=NODE)])
        with uninterrupted():
            load = LoadRun(recorder)
            parts.callback(load.close)
            process = MeasuredProcess(recorder, launch)
            parts.callback(process.close)
        _wait_listening(recorder, process, target, scenario.ready_timeout)
        load.start(scenario, url=url, pods=1, prestop_s=0.0)
        load.wait_steady()
        load.stop()
        recorder.waiter.sleep_until(time.time() + LAST_ARRIVALS_S)
        notice = Notice(node=NODE, deadline=time.time() + launch.grace_s + NO_NODE_KILL_S)
        recorder.drill.emit_all([notice, PodDeleting(pod=POD, grace_s=launch.grace_s)])
        process.stop()
        load.finish()
    except Inconclusive as error:
        recorder.trouble(str(error))
    except KeyboardInterrupt:
        recorder.trouble("the run was interrupted")
        raise
    finally:
        with uninterrupted():
            parts.close()
    return publish(folder)


def _wait_listening(recorder: Recorder, process: MeasuredProcess, target: Destination, seconds: float) -> None:
    give_up_at = time.time() + seconds
    try:
        while not _listens(target):
            if time.time() > give_up_at:
                raise BadInput(f"nothing listened at {target.authority} within {seconds:g} s: check --url")
            recorder.waiter.sleep_until(time.time() + 0.02)
    except Inconclusive:
        if process.early_exit:
            raise BadInput(process.early_exit) from None
        raise


def _listens(target: Destination) -> bool:
    for address in target.addresses:
        with suppress(OSError), socket.create_connection((address, target.port), timeout=1) as probe:
            # Polling a free port in the ephemeral range can connect a socket to itself.
            return bool(probe.getsockname() != probe.getpeername())
    return False
