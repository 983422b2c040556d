import io
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from spot_chaos.history import events as e
from spot_chaos.report.live import LiveView
from spot_chaos.report.progress import Progress
from support.results import passing


class Screen(io.StringIO):
    def __init__(self, *, terminal=False):
        super().__init__()
        self.isatty = lambda: terminal
        self._written = threading.Condition()

    def write(self, text):
        with self._written:
            self._written.notify_all()
            return super().write(text)

    def wait_for(self, text):
        with self._written:
            assert self._written.wait_for(lambda: text in self.getvalue(), 60), f"no {text!r} in {self.getvalue()!r}"

    def lines(self):
        return [line.partition("] ")[2] for line in self.getvalue().splitlines()]


def noticed(now=100, pods=("a",)):
    return [
        e.Deployed(t=now, workload=passing().workload),
        *(e.PodPlaced(pod=pod, node="spot-1") for pod in pods),
        e.PodPlaced(pod="survivor", node="safe"),
        e.PhaseStart(t=now, name="reclaim"),
        e.Notice(t=now, node="spot-1", deadline=now + 120),
    ]


def followed(events):
    progress = Progress("drill")
    for event in events:
        progress.follow(event)
    return progress


def test_plain_lines_tell_each_piece_of_news_once():
    screen = Screen()
    drill = [
        *noticed(),
        *[e.Eviction(pod="a", status=429)] * 3,
        *[e.Log(pod="a", container="app", text="noise"), e.Connection(port=1, pod="a")] * 100,
        e.PodDeleting(pod="a", grace_s=30),
        e.PodDeleting(pod="survivor", grace_s=30),
        e.StopSignal(pod="survivor", container="app", signal=15),
        e.Exit(pod="a", container="proxy", code=0),
        e.StopSignal(pod="a", container="app", signal=15),
        e.Exit(pod="a", container="app", code=143),
        e.NodeKill(node="spot-1", early=True),
    ]
    with LiveView(screen, heartbeat_s=3600) as view:
        view.step("creating the cluster")
        listen = view.listener("orders")
        for event in drill:
            listen(event)
    assert screen.lines() == [
        "creating the cluster",
        "orders: reclaim",
        "orders: notice on spot-1: 120 s to go",
        "orders: a: eviction refused",
        "orders: a: in preStop",
        "orders: a: SIGTERM",
        "orders: a: exited 143",
        "orders: killed spot-1 early, as its pods had ended",
    ]


def test_a_long_step_has_a_heartbeat():
    screen = Screen()
    with LiveView(screen, heartbeat_s=0.02) as view:
        view.step("creating the cluster")
        screen.wait_for("creating the cluster (")
        view.listener("orders")(e.PhaseStart(name="warm-up"))
        screen.wait_for("orders: warm-up (")
    assert screen.lines()[-1].startswith("orders: warm-up (")


def test_drills_side_by_side_keep_their_lines_whole_and_in_order():
    screen = Screen()

    def drill(name):
        listen = view.listener(name)
        for index in range(20):
            listen(e.PhaseStart(name=str(index)))

    with LiveView(screen, heartbeat_s=3600) as view, ThreadPoolExecutor(4) as pool:
        list(pool.map(drill, "abcd"))
    for name in "abcd":
        assert [line for line in screen.lines() if line[0] == name] == [f"{name}: {index}" for index in range(20)]


def test_a_terminal_gets_a_live_view_and_its_cursor_back(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    screen = Screen(terminal=True)
    with LiveView(screen) as view:
        listen = view.listener("orders")
        for event in [*noticed(time.time()), e.LoadStatus(sent=1200, lost=3, open=20, stall_s=0)]:
            listen(event)
        for text in ["orders: reclaim (", "s to the deadline of spot-1", "1,200 sent, 20 open, 3 lost", "a: running"]:
            screen.wait_for(text)
    output = screen.getvalue()
    assert "s to go" not in output
    assert output.rindex("\x1b[?25h") > output.rindex("\x1b[?25l")


def test_a_closed_pipe_does_not_end_the_program(capfd):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, LiveView(pipe) as view:
        view.step("first")
        view.step("second")
    print("the verdict")
    assert capfd.readouterr() == ("the verdict\n", "")


def test_the_status_counts_down_and_adds_up_the_load_processes():
    load = [e.LoadStatus(src=src, sent=sent, lost=1, open=5, stall_s=0) for src, sent in [("x", 1), ("x", 7), ("y", 3)]]
    assert followed([*noticed(), *load]).status(now=130) == [
        "reclaim (30 s)",
        "90 s to the deadline of spot-1",
        "10 sent, 10 open, 2 lost",
        "a: running",
    ]


def test_many_pods_are_counted_by_state():
    events = [*noticed(pods="abcdef"), e.ForceKill(pod="a", container="app"), e.NodeKill(node="spot-1")]
    assert followed(events).status(100)[1:] == ["1 pod killed at the end of grace, 5 pods killed with its node"]


def test_a_late_event_does_not_take_a_pod_back():
    late = [e.StopSignal(pod="a", container="app", signal=15), e.PodDeleting(pod="a", grace_s=30)]
    assert followed([*noticed(), *late]).status(100)[-1] == "a: draining"


def test_a_restart_before_the_notice_is_no_exit():
    *before, notice = noticed()
    assert followed([*before, e.Exit(pod="a", container="app", code=1), notice]).status(100)[-1] == "a: running"


def test_a_finished_drill_leaves_the_view():
    assert followed(noticed()).active
    assert not followed([*noticed(), e.Closed(sources=[])]).active
