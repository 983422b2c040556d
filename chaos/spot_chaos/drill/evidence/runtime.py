"""When each container was signalled, killed and gone, from containerd: the API's own times are whole seconds."""

import json
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from spot_chaos.cluster.node import KindNode
from spot_chaos.drill.evidence.pods import TrackedPod, epoch
from spot_chaos.history.events import Event, Exit, ForceKill, MainProcess, OutOfMemory, StopSignal
from spot_chaos.history.recorder import Source

_JOURNAL = re.compile(r'time="([^"]+)".* msg="(?:Stop|Kill) container \\"(\w+)\\"(?: with signal ([^"]+))?"')
_TASK = re.compile(r" /tasks/(start|exit|delete) (\{.*\})")

GO_BUILD_ID = "Go[A-Za-z0-9_-]{20}/[A-Za-z0-9_-]{20}/"  # a note that its linker puts near the start of each program
# A line for each container that still runs: its PID, two signal masks, and its processes' names, parents first.
_INSPECT = r"""
export LC_ALL=C
go_build_id=$1
shift
walk() {
  local name
  read -r name <"/proc/$1/comm" || return 0
  printf '\t%s' "$name"
  head -c 8192 "/proc/$1/exe" | tr -d '\0' | grep -qaE "$go_build_id" && go=$'\tgo'
  for child in $(pgrep -P "$1" | head -n 8); do walk "$child"; done
}
for pid; do
  masks=$(grep -E '^(SigBlk|SigCgt):' "/proc/$pid/status" | cut -f2 | paste -s) go=
  [[ -z $masks ]] || { printf '%s\t%s' "$pid" "$masks"; walk "$pid"; echo "$go"; }
done 2>/dev/null
"""
# Go's names for Linux's signals, from 1 on. It writes any other as "signal 37".
_SIGNALS = [
    *("hangup", "interrupt", "quit", "illegal instruction", "trace/breakpoint trap", "aborted", "bus error"),
    *("floating point exception", "killed", "user defined signal 1", "segmentation fault", "user defined signal 2"),
    *("broken pipe", "alarm clock", "terminated", "stack fault", "child exited", "continued", "stopped (signal)"),
    *("stopped", "stopped (tty input)", "stopped (tty output)", "urgent I/O condition", "CPU time limit exceeded"),
    *("file size limit exceeded", "virtual timer expired", "profiling timer expired", "window changed"),
    *("I/O possible", "power failure", "bad system call"),
]


def container_ids(pod: TrackedPod) -> dict[str, str]:
    """The id of each container's latest instance."""
    return {status["name"]: _bare(status["containerID"]) for status in pod.statuses if status.get("containerID")}


def _bare(container_id: str) -> str:
    return container_id.rpartition("/")[2]


class RuntimeEvents:
    """Turns containerd's reports into events. It names containers by id, so each waits for the API to name it."""

    def __init__(self, source: Source, clock_offset: float) -> None:
        self._source, self._clock_offset = source, clock_offset
        self._owners: dict[str, tuple[str, str]] = {}
        self._waiting: defaultdict[str, list[Callable[..., Event]]] = defaultdict(list)
        self._pids: dict[str, int] = {}
        self._lock = threading.Lock()
        self._died_of_sigkill: dict[str, float] = {}
        self._force_killed: set[str] = set()
        self.signalled: set[str] = set()
        self.exited: set[str] = set()
        self.removed: set[str] = set()  # containerd does that once it has read all of a container's output

    def learn(self, pod: TrackedPod) -> None:
        for status in pod.statuses if pod.of_workload else []:
            earlier = status.get("lastState", {}).get("terminated", {})
            for found in filter(None, (status.get("containerID"), earlier.get("containerID"))):
                self._owners[_bare(found)] = pod.key, status["name"]
                self._deliver(_bare(found))

    def _deliver(self, container_id: str, *new: Callable[..., Event]) -> None:
        with self._lock:
            self._waiting[container_id] += new
            if container_id in self._owners:
                pod, container = self._owners[container_id]
                self._source.emit_all(make(pod=pod, container=container) for make in self._waiting.pop(container_id))

    def read(self, line: str) -> None:
        if journal := _JOURNAL.search(line):
            stamp, container_id, name = journal.groups()
            t = epoch(stamp) - self._clock_offset
            if name is None:
                self._force_killed.add(container_id)
                self._deliver(container_id, partial(ForceKill, t=t))
            else:
                number = _SIGNALS.index(name) + 1 if name in _SIGNALS else int(name.split()[-1])
                self.signalled.add(container_id)
                self._deliver(container_id, partial(StopSignal, t=t, signal=number))
        elif found := _TASK.search(line):
            task = json.loads(found[2])
            if found[1] == "start":
                self._pids[task["container_id"]] = task["pid"]
            elif found[1] == "delete":
                self.removed.add(task["container_id"])
            elif task["id"] == task["container_id"]:  # not a hook or a probe
                t = task["exited_at"]["seconds"] + task["exited_at"].get("nanos", 0) / 1e9 - self._clock_offset
                if task.get("exit_status") == 137:
                    self._died_of_sigkill[task["id"]] = t
                self.exited.add(task["id"])
                self._deliver(task["id"], partial(Exit, t=t, code=task.get("exit_status", 0)))

    def record_memory_kills(self, node: KindNode) -> None:
        """containerd can miss that an exit was for lack of memory. The kernel, which all nodes share, does not."""
        unexplained = {
            each: t for each, t in self._died_of_sigkill.items() if each in self._owners.keys() - self._force_killed
        }
        kernel_log = node.run("dmesg | grep oom-kill: || true") if unexplained else ""
        for container_id, t in unexplained.items():
            if container_id in kernel_log:
                self._deliver(container_id, partial(OutOfMemory, t=t))

    def record_main_processes(self, node: KindNode, pods: list[TrackedPod]) -> None:
        running = {
            str(self._pids[each]): each for pod in pods for each in container_ids(pod).values() if each in self._pids
        }
        for line in node.run(_INSPECT, GO_BUILD_ID, *running).splitlines():
            pid, blocked, caught, *programs = line.split("\t")
            mask = int(blocked, 16) | int(caught, 16)  # a blocked signal is one that is waited for
            catches = [number for number in range(1, 65) if mask >> (number - 1) & 1]
            self._deliver(running[pid], partial(MainProcess, name=programs[0], catches=catches, programs=programs[:64]))
