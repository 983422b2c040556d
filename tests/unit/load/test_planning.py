"""Pure functions: nothing here opens a connection."""

import resource

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.load import planning
from spot_chaos.load.addresses import check_address, host_and_port, resolve
from spot_chaos.load.messages import Frames, frame
from spot_chaos.scenario.model import Scenario


def plan(pods=1, prestop_s=0, **options):
    return planning.make_plan(Scenario.of(options), url="http://127.0.0.1:1", pods=pods, prestop_s=prestop_s)


@pytest.fixture(autouse=True)
def files(monkeypatch):
    def limit(hard):
        monkeypatch.setattr(resource, "getrlimit", lambda _: (256, hard))

    limit(2**20)
    return limit


@pytest.mark.parametrize(
    "address",
    ["169.254.169.254", "169.254.0.23", "100.100.100.200", "168.63.129.16", "::ffff:169.254.169.254", "FD00:EC2:0::254",
     "fe80::1%eth0"],
)  # fmt: skip
def test_metadata_and_link_local_addresses_are_refused(address):
    with pytest.raises(BadInput, match="will not send load"):
        check_address(address)


def test_the_guard_sees_the_resolved_address(monkeypatch):
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (a, 80)) for a in ("::1", "169.254.1.1")])
    with pytest.raises(BadInput, match=r"169\.254\.1\.1"):
        resolve("http://harmless.test")


@pytest.mark.parametrize(
    ("url", "expected"),
    [("HTTP://127.0.0.1", (False, 80, ("127.0.0.1",))), ("https://[::1]", (True, 443, ("::1",)))],
)
def test_urls(url, expected):
    target = resolve(url)
    assert (target.tls, target.port, target.addresses) == expected


@pytest.mark.parametrize(
    "url", ["localhost:80", "ftp://127.0.0.1", "http://", "http://[::1", "http://127.0.0.1:x", "http://127.0.0.1:0",
            "http://me:hunter22@127.0.0.1", "http://a..b"],
)  # fmt: skip
def test_bad_urls_are_refused_without_being_quoted(url):
    with pytest.raises(BadInput) as refusal:
        resolve(url)
    assert "hunter22" not in str(refusal.value)


@pytest.mark.parametrize("text", ["5557", ":5557", "host:", "host:0", "host:65536", "host:port"])
def test_bad_bind_addresses(text):
    with pytest.raises(BadInput, match="ADDRESS:PORT"):
        host_and_port(text)


@pytest.mark.parametrize(
    ("options", "clients", "processes"),
    [
        ({"pods": 2}, 40, 1),
        ({"pods": 40}, 800, 2),
        ({"pods": 23, "in_flight": 900}, 20_700, 3),
        ({"pods": 23, "in_flight": 900, "load_processes": 1}, 20_700, 1),
        ({"rate": 6000}, 0, 3),
        ({"rate": 6000, "remote_workers": 2, "load_bind": "127.0.0.1:5557"}, 0, 1),
    ],
)
def test_processes_follow_the_load(options, clients, processes):
    made = plan(**options)
    assert (made.clients, made.processes) == (clients, processes)


def test_workers_share_all_clients_and_each_gets_both_kinds():
    made = plan(load_processes=4)
    shares = [made.clients_of(index) for index in range(4)]
    assert sorted(client for share in shares for client in share) == list(range(20))
    assert all({client % 2 for client in share} == {0, 1} for share in shares)


def test_a_low_file_limit_takes_more_processes_or_is_refused(files):
    files(1024)
    assert plan(in_flight=2000).processes == 3
    with pytest.raises(BadInput, match="ulimit -Hn"):
        plan(in_flight=2000, load_processes=2)


def test_too_many_clients_for_one_machine():
    with pytest.raises(BadInput, match="--remote-workers"):
        plan(pods=26, in_flight=1000)


def test_remote_workers_are_not_sent_to_their_own_loopback():
    with pytest.raises(BadInput, match="loopback"):
        plan(remote_workers=1, load_bind="192.0.2.1:5557")


@pytest.mark.parametrize(("prestop_s", "period_s"), [(0, 0.9), (90, 1.5), (600, 1.8)])
def test_paced_clients_slow_down_for_a_long_prestop(prestop_s, period_s):
    assert plan(prestop_s=prestop_s).periods_s == (0.2, 0.2, 0.2, period_s)


def test_a_locustfile_must_be_a_file_of_sane_size(tmp_path):
    with pytest.raises(BadInput, match="not a file"):
        plan(locustfile=tmp_path)
    with (tmp_path / "big.py").open("wb") as file:
        file.truncate(planning.LARGEST_LOCUSTFILE + 1)
    with pytest.raises(BadInput, match="larger than 10 MiB"):
        plan(locustfile=tmp_path / "big.py")


@pytest.mark.parametrize("step", [1, 3, 1000])
def test_frames_survive_any_split(step):
    payloads = [b"a", b"", b"x" * 300]
    data, frames = b"".join(map(frame, payloads)), Frames()
    assert [each for at in range(0, len(data), step) for each in frames.feed(data[at : at + step])] == payloads
