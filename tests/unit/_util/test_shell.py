import os

import pytest

from spot_chaos._util import shell
from spot_chaos._util.errors import BadInput

SH = ("/bin/sh", "-c")
SLEEP = ("/bin/sleep", "600")


def test_input_and_output_are_passed_on_and_arguments_stay_text():
    assert shell.run_bytes("/bin/cat", stdin=b"\xff\0") == b"\xff\0"
    assert shell.run("/bin/cat", stdin=b"a\xff") == "a\ufffd"
    assert shell.run("/bin/echo", "$HOME; `id`") == "$HOME; `id`\n"


def test_a_failure_shows_a_command_that_can_be_pasted():
    with pytest.raises(shell.CommandFailed) as failure:
        shell.run(*SH, "echo broken >&2; exit 7")
    assert str(failure.value) == "`/bin/sh -c 'echo broken >&2; exit 7'` exited with 7\nbroken"
    assert failure.value.exit_code == 3


def test_a_missing_program_is_a_missing_prerequisite(programs):
    with pytest.raises(BadInput, match="helm is not on PATH"):
        shell.run("helm", "version")


def test_a_program_that_hangs_is_ended():
    with pytest.raises(shell.CommandFailed, match=r"did not end within 0\.05 s"):
        shell.run(*SLEEP, timeout=0.05)
    with (
        pytest.raises(shell.CommandFailed, match=r"did not end within 0\.05 s"),
        shell.streaming(*SLEEP, timeout=0.05) as (_, output),
    ):
        output.read()


def test_a_program_is_out_of_reach_of_ctrl_c_and_its_children_end_with_it():
    with shell.start(*SH, "/bin/sleep 600 & echo started; wait") as process:
        try:
            assert process.stdout.readline() == b"started\n"
            assert os.getsid(process.pid) != os.getsid(0)
        finally:
            shell.kill(process)
        assert process.communicate(timeout=60) == (b"", b"")  # a child that lived would hold the pipes open


def test_a_program_cannot_find_the_users_clusters(monkeypatch):
    for name in ("KUBECONFIG", "HELM_KUBECONTEXT", "HELM_KUBEAPISERVER", "HELM_CACHE_HOME"):
        monkeypatch.setenv(name, "mine")
    script = 'echo "$KUBECONFIG,$HELM_KUBECONTEXT,$HELM_KUBEAPISERVER,$HELM_CACHE_HOME,$EXTRA"'
    assert shell.run(*SH, script, env={"EXTRA": "given"}) == f"{os.devnull},,,mine,given\n"


def test_a_stream_goes_both_ways():
    with shell.streaming("/bin/cat", timeout=60) as (to, back):
        to.write(b"ping\n")
        to.flush()
        assert back.readline() == b"ping\n"


def test_unread_output_does_not_block_a_program(tmp_path):
    script = 'printf "%0200000d" 0; printf "%0200000d" 0 >&2; : >"$0"'
    with shell.streaming(*SH, script, tmp_path / "done", timeout=60):
        pass
    assert (tmp_path / "done").exists()


def test_a_programs_failure_outranks_its_broken_pipe():
    with (
        pytest.raises(shell.CommandFailed, match="exited with 3\nno space"),
        shell.streaming(*SH, "echo no space >&2; exit 3", timeout=60) as (to, _),
    ):
        to.write(bytes(1 << 20))


def test_a_readers_error_stands_where_the_program_did_no_wrong():
    with pytest.raises(ValueError, match="garbled"), shell.streaming("/bin/echo", "garbled", timeout=60) as (_, output):
        float(output.readline())
