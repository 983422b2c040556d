"""The lines have the form that containerd's journal and `ctr events` give from 1.7 on."""

import json
from types import SimpleNamespace

import pytest

from spot_chaos.drill.evidence.pods import TrackedPod
from spot_chaos.drill.evidence.runtime import RuntimeEvents
from spot_chaos.history import events as ev
from spot_chaos.kube.labels import WORKLOAD

T0 = 1_704_067_200  # 2024-01-01T00:00:00Z
ID, OTHER = "ab12" * 16, "cd34" * 16
STOP = f'Stop container "{ID}" with signal terminated'


def journal(message, stamp="2024-01-01T00:00:05.250000000Z"):
    return f'time="{stamp}" level=info msg={json.dumps(message)}\n'


def task(topic, **fields):
    event = json.dumps({"container_id": ID, **fields}, separators=(",", ":"))
    return f"2024-01-01 00:00:09.12345678 +0000 UTC k8s.io /tasks/{topic} {event}\n"


def task_exit(**fields):
    return task("exit", **{"id": ID, "pid": 41, "exited_at": {"seconds": T0 + 8, "nanos": 500_000_000}} | fields)


def pod(labels=(WORKLOAD,), **status):
    status = {"name": "app", "containerID": f"containerd://{ID}"} | status
    body = {"metadata": {"labels": dict.fromkeys(labels, "true")}, "status": {"containerStatuses": [status]}}
    return TrackedPod("web-a", body)


def node_that_says(text):
    return SimpleNamespace(run=lambda *_: text)


@pytest.fixture
def runtime(recorder):
    runtime = RuntimeEvents(recorder.drill, clock_offset=0.0)
    runtime.learn(pod())
    return runtime


@pytest.mark.parametrize(
    ("name", "number"),
    [
        *[("terminated", 15), ("quit", 3), ("interrupt", 2), ("hangup", 1), ("user defined signal 1", 10)],
        *[("user defined signal 2", 12), ("window changed", 28), ("bad system call", 31), ("signal 37", 37)],
    ],
)
def test_a_stop_signal_is_known_by_its_name_in_go(runtime, recorded, name, number):
    runtime.read(journal(f'Stop container "{ID}" with signal {name}'))
    assert recorded() == [ev.StopSignal(t=T0 + 5.25, src="drill", n=1, pod="web-a", container="app", signal=number)]
    assert runtime.signalled == {ID}


def test_the_kill_at_the_end_of_grace_is_no_stop_signal(runtime, recorded):
    runtime.read(journal(f'Kill container "{ID}"', "2024-01-01T08:00:07+08:00"))
    assert recorded() == [ev.ForceKill(t=T0 + 7, src="drill", n=1, pod="web-a", container="app")]
    assert not runtime.signalled


@pytest.mark.parametrize(
    ("fields", "t", "code"),
    [({"exit_status": 143}, 8.5, 143), ({}, 8.5, 0), ({"exited_at": {"seconds": T0 + 8}}, 8, 0)],
    ids=["whole", "a status of 0 is left out", "0 nanoseconds are left out"],
)
def test_an_exit_has_its_own_time_and_not_that_of_its_line(runtime, recorded, fields, t, code):
    runtime.read(task_exit(**fields))
    assert recorded() == [ev.Exit(t=T0 + t, src="drill", n=1, pod="web-a", container="app", code=code)]
    assert runtime.exited == {ID}


@pytest.mark.parametrize(
    "line",
    [
        journal(f'StopContainer for "{ID}" with timeout 30 (s)'),
        journal(f'Container to stop "{ID}" must be in running or unknown state, current state "CONTAINER_EXITED"'),
        journal(f'received container exit event container_id:"{ID}" id:"{ID}" pid:41'),
        journal(f'Stop container "{OTHER}" with signal terminated'),
        task("exec-started", exec_id=OTHER, pid=77),
        task_exit(id=OTHER, exit_status=137),
    ],
    ids=["request", "already gone", "journal's exit", "another container", "a hook starts", "a hook ends"],
)
def test_other_lines_record_nothing(runtime, recorded, line):
    runtime.read(line)
    assert recorded() == []
    assert ID not in runtime.exited | runtime.signalled


def test_events_wait_until_the_api_tells_whose_they_are(recorder, recorded):
    runtime = RuntimeEvents(recorder.drill, clock_offset=2.0)
    runtime.read(journal(STOP))
    runtime.read(task_exit())
    runtime.learn(pod(labels=()))
    assert recorded() == []
    restarted = pod(containerID=f"containerd://{OTHER}", lastState={"terminated": {"containerID": f"x://{ID}"}})
    runtime.learn(restarted)
    runtime.learn(restarted)
    assert [(type(event), event.t - T0) for event in recorded()] == [(ev.StopSignal, 3.25), (ev.Exit, 6.5)]


@pytest.mark.parametrize(
    ("killed_at_grace", "victim", "blamed"), [(False, ID, True), (False, OTHER, False), (True, ID, False)]
)
def test_memory_is_blamed_for_a_sigkill_only_on_the_kernels_word(runtime, recorded, killed_at_grace, victim, blamed):
    if killed_at_grace:
        runtime.read(journal(f'Kill container "{ID}"'))
    runtime.read(task_exit(exit_status=137))
    runtime.record_memory_kills(node_that_says(f"oom-kill:task_memcg=/cri-containerd-{victim}.scope,task=java"))
    assert isinstance(recorded()[-1], ev.OutOfMemory) == blamed


def test_the_main_process_catches_the_signals_that_it_handles_or_blocks(runtime, recorded):
    runtime.read(task("start", pid=41))
    runtime.record_main_processes(node_that_says("41\t0000000000000002\t0000000000004000\tnpm start\tnode\n"), [pod()])
    assert [(event.name, event.catches, event.programs) for event in recorded()] == [
        ("npm start", [2, 15], ["npm start", "node"])
    ]


def test_a_main_process_that_is_gone_is_left_out(runtime, recorded):
    runtime.read(task("start", pid=41))
    runtime.record_main_processes(node_that_says(""), [pod()])
    assert recorded() == []
