"""One run: start the command, load it, stop it, and judge the history."""

import os
import shutil
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import override
from urllib.parse import urlsplit, urlunsplit

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos._util.interrupts import uninterrupted
from spot_chaos._util.secrets import secrets_in_command
from spot_chaos.drill.steps import Steps
from spot_chaos.history.events import Deployed, Notice, PodDeleting, PodPlaced
from spot_chaos.history.facts import BARE_PROCESS, Container, Workload
from spot_chaos.history.recorder import Listener, Recorder
from spot_chaos.load.addresses import is_loopback, resolve
from spot_chaos.load.messages import Destination
from spot_chaos.measure.process import Launch, MeasuredProcess
from spot_chaos.measure.supervisor import CONTAINER, POD
from spot_chaos.scenario.model import Scenario

NODE = "local"
# Routing moves before a pod's stop signal, so no new connection is on its way in just as the signal comes.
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


class Trial(Steps):
    """A drill of a bare process: it is started, loaded, and sent its stop signal."""

    _process: MeasuredProcess

    def __init__(
        self, scenario: Scenario, url: str, launch: Launch, out: Path, listener: Listener | None = None
    ) -> None:
        self._url, self._launch, self._target = url, launch, check(url, launch)
        workload = Workload(
            kind=BARE_PROCESS,
            name=Path(launch.command[0]).name,
            grace_s=launch.grace_s,
            containers=(Container(name=CONTAINER),),
        )
        super().__init__(scenario, workload, out, listener, secrets_in_command(launch.command, os.environ))

    @override
    def start(self) -> None:
        deployed = Deployed(workload=self.workload, attribution="single")
        self._recorder.drill.emit_all([deployed, PodPlaced(pod=POD, node=NODE)])
        self._spawn_locust()
        self._phases.enter("starting the command", overhead=False)
        with uninterrupted():
            self._process = MeasuredProcess(self._recorder, self._launch)
            self._watchers.callback(self._process.close)
        _wait_listening(self._recorder, self._process, self._target, self.scenario.ready_timeout)

    @override
    def _open_entry(self) -> str:
        return self._url

    @override
    def _runs_spring_boot(self) -> bool:
        return self._process.runs_spring_boot

    @override
    def _disrupt(self) -> None:
        self._wait_steady()
        self._process.record_programs()
        self._phases.enter("stopping the command", overhead=False)
        self._locust.stop_connecting()
        self._recorder.waiter.sleep_until(time.time() + LAST_ARRIVALS_S)
        notice = Notice(node=NODE, deadline=time.time() + self._launch.grace_s + NO_NODE_KILL_S)
        self._recorder.drill.emit_all([notice, PodDeleting(pod=POD, grace_s=self._launch.grace_s)])
        self._process.stop()
        self._locust.finish()

    @override
    def _collect(self) -> None:
        """The process's output was recorded as it came."""

    @override
    def _release(self) -> None:
        """The process ends with the other watchers."""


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
