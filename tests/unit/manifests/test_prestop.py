import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spot_chaos._util.durations import LONGEST_S
from spot_chaos.manifests import schema
from spot_chaos.manifests.prestop import Delay, action_of, delay_of, exec_delay
from spot_chaos.manifests.scripts import keeps_its_shell

ENVIRONMENT = {"WAIT": "15", "LOOP": 'sh -c "$LOOP"'}


def script_delay(script):
    return exec_delay(["/bin/sh", "-c", script], ENVIRONMENT)


@pytest.mark.parametrize(
    ("command", "seconds"),
    [
        (["sleep", "5"], 5),
        (["/bin/sleep", "1m", "0.5s"], 60.5),
        (["/usr/bin/env", "busybox", "sleep", "3"], 3),
        (["bash", "-euo", "pipefail", "--norc", "-c", "sleep 4"], 4),
        (["bash", "-lc", "sleep 4"], 4),
        (["touch", "/tmp/draining"], 0),
        (["sh", "/drain.sh"], None),
        (["sh", "-c"], None),
        (["nginx", "-s", "quit"], None),
        (["sleep", "soon"], None),
    ],
)
def test_a_command_s_time(command, seconds):
    assert exec_delay(command, {}) == Delay(seconds or 0, exact=seconds is not None)


@pytest.mark.parametrize(
    ("script", "seconds"),
    [
        ("sleep 5", 5),
        ("sed -i 's/ok/no; sleep 9/' /health && sleep 120", 120),
        ("# wait; sleep 9\necho 'a' >> /proc/1/fd/1 2>&1\nsleep \\\n 2 # more\nsleep 3\n", 5),
        ('sleep "${WAIT}s"; sleep ${WAIT:-1}', 30),
        ("N=4; export M=$N; sleep $M", 4),
        ("WAIT=1 sleep $WAIT", 15),
        ("kill -USR1 1 || true; exec sleep 5; sleep 9", 5),
        ("touch /a || exit 1; sleep 5; exit 0; sleep 9", 5),
        ("sh -c 'sleep $WAIT'", 15),
        ("", 0),
    ],
)
def test_a_script_of_sleeps_is_added_up(script, seconds):
    assert script_delay(script) == Delay(seconds)


@pytest.mark.parametrize(
    ("script", "at_least_s"),
    [
        ("curl -X POST http://localhost:9901/drain?graceful; sleep $WAIT", 15),
        ("sleep 2; while pgrep java; do sleep 1; done", 2),
        ("sleep 2; if [ -f /a ]; then sleep 9; fi", 2),
        ("sleep 2; (sleep 9)", 2),
        ("test -f /a || sleep 9", 0),
        ("test -f /a && exit; sleep 9", 0),
        ("sleep 9 &", 0),
        ("sleep ${UNSET:-9}", 0),
        ("sleep $((WAIT + 1))", 0),
        ("WAIT=$(cat /a); sleep $WAIT", 0),
        ("kill $(pidof java); sleep 3", 3),
        ("sleep 'unclosed", 0),
        ("cat <<END\nsleep 9\nEND", 0),
        ('sh -c "$LOOP"', 0),
        ("sleep infinity", LONGEST_S),
        pytest.param("A=1;" + "A=$A$A;" * 100 + "sleep $A", 0, id="doubling"),
        pytest.param("sleep 1;" * 10_000, 0, id="long"),
    ],
)
def test_what_only_a_run_would_tell_is_unknown_with_a_lower_bound(script, at_least_s):
    delay = script_delay(script)
    assert (delay.seconds, delay.at_least_s, delay.broken) == (None, at_least_s, None)


@pytest.mark.parametrize(
    "command",
    [
        [],
        ["sleep 5"],
        ["/bin/sh -c", "sleep 5"],
        ["sh", "-c", "sleep", "5"],
        ["sleep", "$(WAIT)"],
        ["sleep", "5", "&&", "a"],
    ],
)
def test_a_hook_that_must_fail_is_broken(command):
    delay = exec_delay(command, ENVIRONMENT)
    assert delay.broken
    assert delay.seconds == 0


def test_the_other_actions():
    assert (action_of(None), delay_of(None, {})) == (None, Delay())
    tcp = schema.Hook(tcp_socket=schema.Call(80))
    assert (action_of(tcp), delay_of(tcp, {}).broken) == ("tcp", "the kubelet does not run tcpSocket hooks")


@pytest.mark.parametrize(
    ("script", "stays"),
    [("java -jar a.jar; true", True), ("java | tee log", True), ("java", False), ("./migrate && exec java", False)],
)
def test_a_shell_stays_unless_it_execs(script, stays):
    assert keeps_its_shell(["sh", "-c", script]) == stays


statements = st.sampled_from(
    [
        "sleep 1",
        "sleep $WAIT",
        'sleep "$N"',
        "sleep ${N}0",
        "N=3",
        "WAIT=$N",
        "true",
        "exit",
        ": 'x; sleep 7'",
        ": \\; sleep 7",
    ]
)


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow], max_examples=60)
@given(st.lists(st.tuples(statements, st.sampled_from(["; ", "\n", " && ", " # sleep 8\n"])), max_size=8))
def test_a_known_time_is_what_a_real_shell_would_sleep(steps):
    script = "N=2; " + "".join(statement + joint for statement, joint in steps) + "true"
    printed = subprocess.check_output(["/bin/sh", "-c", 'sleep() { echo "$1"; }\n' + script], env=ENVIRONMENT)
    delay, real_s = script_delay(script), sum(map(int, printed.split()))
    assert delay.at_least_s == real_s
    assert delay.exact or "&& exit" in script


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow], max_examples=300)
@given(
    st.lists(st.sampled_from([*"'\"\\$(){}`;&|<>#=\n 9.", "sleep ", "sh -c ", "WAIT", "export ", "exec ", "9" * 400]))
)
def test_any_script_gives_a_bounded_time(pieces):
    assert 0 <= script_delay("".join(pieces)).at_least_s <= LONGEST_S
