"""Short histories for tests. Times are in seconds from the first notice.

    drill = History().evict().drain().kill_node()      # the same as healthy()
    drill.request(5.9, 6.1, "closed")
    judge(drill.events())

Every history starts with `web-a` on the doomed node `spot-1`, `web-b` on a survivor, and a little good traffic.
The service is Spring Boot, so that it needs a marker, unless `spring` is false.
"""

from collections import Counter
from itertools import count

import msgspec

from spot_chaos.history import events as ev
from spot_chaos.history.facts import Container, Place, Workload
from spot_chaos.history.recorder import recorded
from spot_chaos.scenario.model import Scenario

T0 = 1_800_000_000.0
DOOMED, SURVIVOR, NODE, MAIN = "web-a", "web-b", "spot-1", "app"
REPLACEMENT = "web-c"
SPRING_STARTED = "Started Web in 2.5 seconds (process running for 3.1)"
APP = Container(name=MAIN, prestop="sleep", prestop_s=3.0, memory_limit="256Mi")
SETTINGS = ("workload", "replicas", "grace", "prestop", "command", "memory", "sidecar", "pdb")
PLACES = {setting: Place("k8s/web.yaml", line) for line, setting in enumerate(SETTINGS, 1)}


def workload(**changes):
    usual = {"kind": "Deployment", "name": "web", "replicas": 2, "containers": (APP,), "places": PLACES}
    return Workload(**usual | changes)


class History:
    def __init__(self, *, app=None, attribution="ports", signals_seen=True, traffic=True, spring=True, **options):
        self._first_line = SPRING_STARTED if spring else "listening"
        self.scenario = Scenario.of(options)
        self.workload = app or workload()
        self.window = 0.0 if self.scenario.no_notice else self.scenario.window or 300.0
        self._tied = attribution in ("ports", "connections")
        self._events = []
        self.sources = {"drill": None}
        self._ids = count(1)
        self._ports = count(1024)
        self.add(-20, ev.Deployed(workload=self.workload, attribution=attribution, signals_seen=signals_seen))
        self.pod(DOOMED, NODE).pod(SURVIVOR, "on-demand-1").endpoints(-12, DOOMED, SURVIVOR)
        self.add(-0.5, ev.Steady(since=T0 - 3, timeout_s=10)).notice()
        if traffic:
            self.request(-2, -1.9).request(-1, -0.9, pod=SURVIVOR).request(20, 20.1, pod=SURVIVOR)

    def add(self, at, event, source="drill"):
        event.t, event.src = T0 + at, source
        self.sources[source] = None
        self._events.append(event)
        return self

    def without(self, kind, **fields):
        """Unlike `drop`, this leaves no gap: the events never happened."""
        self._events = drop(self._events, kind, **fields)
        return self

    def pod(self, name, node, at=-15):
        self.add(at, ev.PodPlaced(pod=name, node=node), "pods")
        for container in self.workload.containers:
            self.add(at + 1, ev.ContainerStarted(pod=name, container=container.name), "pods")
            self.log(at + 1.5, self._first_line, pod=name, container=container.name)
        return self

    def notice(self, at=0, node=NODE):
        return self.add(at, ev.Notice(node=node, deadline=T0 + at + self.window, published=not self.scenario.no_notice))

    def endpoints(self, at, *ready):
        self.add(at, ev.Endpoints(ready=list(ready)), "routing")
        return self.add(at + self.scenario.routing_lag, ev.Endpoints(ready=list(ready), routed=True), "routing")

    def evict(self, at=3, pod=DOOMED, *, node=NODE, grace=None, ready=(SURVIVOR,)):
        if self.scenario.handler == "builtin":
            self.add(at, ev.Eviction(pod=pod, status=201), "handler")
        self.noticed(0.1, node)
        self.add(at, ev.PodDeleting(pod=pod, grace_s=grace or self.workload.grace_s), "pods")
        return self.endpoints(at + 0.05, *ready)

    def noticed(self, at=0.1, node=NODE):
        self.add(at, ev.MetadataRead(node=node, method="GET", path="/notice", status=200, noticed=True), "metadata")
        return self.add(at + 0.1, ev.Taint(node=node, key="node.kubernetes.io/unschedulable"), "pods")

    def signal(self, at=6, pod=DOOMED, container=MAIN, number=15):
        return self.add(at, ev.StopSignal(pod=pod, container=container, signal=number), "runtime")

    def log(self, at, text, pod=DOOMED, container=MAIN):
        return self.add(at, ev.Log(pod=pod, container=container, text=text), ev.log_source(pod, container))

    def exit(self, at, code=143, pod=DOOMED, container=MAIN):
        return self.add(at, ev.Exit(pod=pod, container=container, code=code), "runtime")

    def force_kill(self, at, pod=DOOMED, container=MAIN):
        self.add(at, ev.ForceKill(pod=pod, container=container), "runtime")
        return self.exit(at + 0.02, 137, pod, container)

    def drain(self, at=6, seconds=2, pod=DOOMED):
        """The signal, three requests that are open then and are answered, the marker and the exit."""
        self.signal(at, pod)
        for _ in range(3):
            self.request(at - 0.2, at + seconds / 2, pod=pod, reused=True)
        return self.log(at + seconds - 0.1, "shutdown finished", pod).exit(at + seconds, pod=pod)

    def ready(self, at, pod, ready=True):
        return self.add(at, ev.PodReadiness(pod=pod, ready=ready), "pods")

    def replace(self, at=9, ready_at=12, *, served=True, account=""):
        """The replacement `web-c`, and the end of the watch on the recovery."""
        self.ready(-12, DOOMED).ready(-12, SURVIVOR).pod(REPLACEMENT, "on-demand-1", at)
        if ready_at is not None:
            self.ready(ready_at, REPLACEMENT).endpoints(ready_at, SURVIVOR, REPLACEMENT)
            if served:
                self.request(ready_at + 3, ready_at + 3.1, pod=REPLACEMENT)
        return self.add(30, ev.Recovery(account=account))

    def kill_node(self, at=None, node=NODE):
        at = min(15, self.window) if at is None else at
        return self.add(at, ev.NodeKill(node=node, early=at < self.window))

    def request(self, start, end, error=None, *, pod=DOOMED, reused=False, attempt=0, **outcome):
        """With `pod=None` no connection is recorded. A later `attempt` retries the last request."""
        self._id = self._id if attempt else next(self._ids)
        port, opened = next(self._ports), start - 5 if reused else start
        if pod and self._tied:
            self.add(opened + 0.001, ev.Connection(port=port, pod=pod), "conntrack")
        outcome.setdefault("status", {None: 200, "status": 503}.get(error, 0))
        ending = ev.RequestEnd(
            id=self._id, attempt=attempt, error=error, port=port, opened=T0 + opened if reused else 0, **outcome
        )
        return self.add(start, ev.RequestStart(id=self._id, attempt=attempt), "load").add(end, ending, "load")

    def pressure(self, start, end, *, cpu=1.0, stall=0.0):
        for second in range(start + 1, end + 1):
            self.add(second, ev.Pressure(cpu_busy=cpu, stall_s=stall), "pressure")
        return self

    def events(self):
        """The whole history: a header, and every source numbered and ended."""
        body = sorted((msgspec.structs.replace(event) for event in self._events), key=lambda event: event.t)
        last = body[-1].t + 1
        body.append(ev.Closed(t=last, src="drill", sources=list(self.sources)))
        body += [ev.End(t=last, src=source) for source in self.sources]
        counts = Counter()
        for event in body:
            counts[event.src] += 1
            event.n = counts[event.src]
        scenario = recorded(self.scenario)
        return [ev.Header(t=T0 - 30, src="header", n=1, version=ev.FORMAT_VERSION, scenario=scenario), *body]

    def encoded(self):
        return msgspec.json.Encoder().encode_lines(self.events())

    def write(self, path):
        path.write_bytes(self.encoded())
        return path


def healthy(**options):
    """Evicted at 3 s, signalled at 6 s, drained at 8 s."""
    return History(**options).evict().drain().kill_node()


def gave_up(**options):
    """Waits 5 s, then exits with three requests open and no marker."""
    drill = History(**options).evict().signal().exit(11).kill_node()
    for start in (5.5, 5.6, 5.7):
        drill.request(start, 11, "closed", reused=True)
    return drill


def drop(events, kind, **fields):
    def matches(event):
        return isinstance(event, kind) and all(getattr(event, name) == value for name, value in fields.items())

    return [event for event in events if not matches(event)]
