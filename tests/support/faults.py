"""One short history for each fault, as a cluster would record it."""

from spot_chaos.history import events as ev
from spot_chaos.history.facts import Container, DisruptionBudget
from support.histories import (
    APP,
    DOOMED,
    MAIN,
    NODE,
    REPLACEMENT,
    SURVIVOR,
    T0,
    History,
    gave_up,
    healthy,
    workload,
)

NO_HOOK = Container(name=MAIN)
PROXY = Container(name="proxy", role="sidecar")
JOBS = {"job_accepted": r"took (\w+)", "job_finished": r"did (\w+)", "redelivery": 0}
REFUSAL = "Cannot evict pod as it would violate the pod's disruption budget."


def dies_serving(drill):
    """The node dies at its deadline, and the pod's clients hang."""
    at = drill.window
    drill.request(at - 0.1, at + 9.9, "timeout", reused=True).request(at + 1, at + 11, "connect-timeout")
    return drill.kill_node(at)


def signal_swallowed(**options):
    drill = History(**options).add(-1, ev.MainProcess(pod=DOOMED, container=MAIN, name="sh", catches=[2, 17]))
    return drill.evict().signal().force_kill(33).request(32.9, 33.02, "cut", reused=True).kill_node(35)


def no_drain(**options):
    return History(**options).evict().signal().exit(6.1).request(5.7, 6.1, "closed", reused=True).kill_node()


def false_marker(**options):
    return no_drain(**options).log(6.05, "shutdown finished")


def lost_marker(**options):
    return healthy(**options).without(ev.Log, text="shutdown finished")


def keep_alive_holds_drain(**options):
    drill = History(spring=False, **options).evict().signal().force_kill(33).kill_node(35)
    drill.add(-1, ev.MainProcess(pod=DOOMED, container=MAIN, name="node", catches=[15]))
    return drill.request(32.2, 32.6, reused=True).request(32.6, 33.02, "closed", reused=True)


def work_cancelled(**options):
    drill = History(spring=False, **options).evict().signal().exit(6.2, 0).kill_node()
    return drill.request(5.6, 6.03, "status", status=500, reused=True)


def backlog_dropped(**options):
    drill = History(spring=False, **options).evict().signal().exit(6.6, 0).kill_node()
    return drill.request(1, 6.4).request(2, 6.5, "closed", unread=True).request(3, 6.5, "closed", unread=True)


def no_recovery(**options):
    drill = healthy(**options).replace(ready_at=None, account="could not take the migration lock")
    return drill.exit(11, 1, pod=REPLACEMENT)


def cold_replacement(**options):
    return healthy(**options).replace().request(13.5, 13.51, "status", pod=REPLACEMENT)


def socket_cut(**options):
    drill = History(spring=False, protocol="websocket", **options).evict().signal().exit(6.1, 0).kill_node()
    return drill.request(5.9, 6.1, "socket-cut", reused=True, idempotent=False)


def stale_upstream(**options):
    drill = healthy(through="front", **options).add(24, ev.Connection(port=9, pod=DOOMED), "conntrack")
    return drill.request(24, 34, "timeout", pod=None)


def ready_while_stopping(**options):
    drill = healthy(cloud="gcp", **options).without(ev.Notice)
    drill.add(0, ev.Notice(node=NODE, deadline=T0 + 30, disruption="node-shutdown"))
    return drill.request(6.5, 6.501, "refused").request(8.9, 8.901, "refused")


def slow_answers(**options):
    return healthy(max_latency=1, **options).request(9, 11, "slow", status=200, pod=SURVIVOR)


def grace_overrun(**options):
    drill = History(**options).evict().signal().log(6.1, "Commencing graceful shutdown").force_kill(33)
    return drill.request(5, 33.02, "closed", reused=True).kill_node(35)


def window_overrun(**options):
    drill = History(app=workload(grace_s=300), window=30, **options).evict().signal()
    return drill.request(5, 40, "timeout", reused=True).kill_node(30)


def eviction_blocked(allowed=0, **options):
    budgets = (DisruptionBudget(name="web-pdb", evictions_allowed=allowed),)
    drill = History(app=workload(disruption_budgets=budgets), window=30, **options).noticed()
    for at in range(3, 30, 5):
        drill.add(at, ev.Eviction(pod=DOOMED, status=429, message=REFUSAL), "handler")
    return dies_serving(drill)


def notice_missed(**options):
    drill = History(handler="none", cloud="aws", window=30, **options)
    for at in (1, 3, 5):
        drill.add(at, ev.MetadataRead(node=NODE, method="GET", path="/spot/instance-action", status=401), "metadata")
    return dies_serving(drill)


def _signalled_at_once(drill):
    return drill.evict().drain(3.1, 1).request(3.3, 3.301, "refused").request(3.9, 3.901, "refused").kill_node()


def broken_prestop(**options):
    warning = ev.PodWarning(pod=DOOMED, reason="FailedPreStopHook", message="PreStopHook failed")
    return _signalled_at_once(History(**options)).add(3.1, warning, "pods")


def endpoint_race(**options):
    return _signalled_at_once(History(app=workload(containers=(NO_HOOK,)), **options))


def keep_alive_cut(**options):
    return healthy(**options).request(7.8, 8, "closed", reused=True, idempotent=False)


def rejects_while_draining(**options):
    return healthy(**options).request(5.999, 6.01, "status", reused=True).request(6.4, 6.41, "status", reused=True)


def capacity_gap(**options):
    drill = History(app=workload(replicas=1), **options).evict(ready=()).drain().endpoints(13, SURVIVOR)
    drill.ready(-12, DOOMED).ready(13, SURVIVOR)
    return drill.request(7, 7.001, "refused").request(13.5, 13.501, "refused", pod=None).kill_node()


def sidecar_died_first(**options):
    drill = healthy(app=workload(containers=(APP, PROXY)), **options)
    drill.signal(3.05, container="proxy").exit(3.1, 0, container="proxy")
    return drill.request(3.2, 3.21, "status", status=502).request(6.5, 6.51, "status", status=502, reused=True)


def accepted_work_lost(**options):
    return healthy(**JOBS, **options).log(-2, "took j1").log(-1, "did j1").log(5, "took j2")


def stream_holds_drain(**options):
    drill = History(**options).evict().signal().log(11, "Graceful shutdown aborted").exit(13).kill_node()
    return drill.request(-9, 11.1, "cut", streaming=True, status=200)


def oom_killed(**options):
    drill = History(**options).evict().signal().exit(7, 137).kill_node()
    return drill.add(7.6, ev.OutOfMemory(pod=DOOMED, container=MAIN), "pods")


def bad_exit(**options):
    return healthy(**options).without(ev.Exit).exit(8, 1)


def failed_fast(**options):
    drill = History(**options).evict().signal().log(11, "fail-fast triggered").exit(11.5).kill_node()
    return drill.request(5, 11.1, "status", reused=True)


def stopped_job(code=143, **options):
    """A Job's pod is evicted at 3 s, and ends at its signal."""
    drill = History(app=workload(kind="Job", replicas=1), traffic=False, spring=False, **options)
    return drill.evict(ready=()).signal().exit(6.2, code).kill_node()


def backoff_used_up(**options):
    return stopped_job(**options).add(16, ev.JobState(state="failed", reason="BackoffLimitExceeded", failures=1))


def unexplained_loss(**options):
    return healthy(**options).request(9, 9.1, "status", status=500, pod=SURVIVOR)


FAULTY = {
    build.__name__.replace("_", "-"): build
    for build in (
        *(signal_swallowed, no_drain, false_marker, lost_marker, grace_overrun, window_overrun, eviction_blocked),
        *(notice_missed, broken_prestop, endpoint_race, keep_alive_cut, rejects_while_draining, capacity_gap),
        *(sidecar_died_first, accepted_work_lost, stream_holds_drain, oom_killed, bad_exit, failed_fast),
        *(keep_alive_holds_drain, work_cancelled, backlog_dropped, no_recovery, cold_replacement, slow_answers),
        *(socket_cut, ready_while_stopping, stale_upstream, backoff_used_up, unexplained_loss),
    )
} | {"drain-gave-up": gave_up}
