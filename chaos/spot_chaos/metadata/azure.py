"""Azure's Scheduled Events."""

import re
from email.utils import formatdate

import msgspec

from spot_chaos.metadata.machine import Answer, Ask, Machine, Termination, look_up
from spot_chaos.metadata.session import Session

EVENTS = "/metadata/scheduledevents"
INSTANCE = "/metadata/instance"
NAME = f"{INSTANCE}/compute/name"
HEADERS = {"Metadata": "true"}
VERSIONS = ("2017-03-01", "2017-08-01", "2017-11-01", "2019-01-01", "2019-04-01", "2019-08-01", "2020-07-01")
PREEMPT_SINCE = "2017-11-01"
LATER_FIELDS = (
    ("2019-04-01", "Description", ""),
    ("2019-08-01", "EventSource", "Platform"),
    ("2020-07-01", "DurationInSeconds", -1),
)


class _StartRequest(msgspec.Struct, rename="pascal"):
    """A client's consent to one event."""

    event_id: str


class _Acknowledgement(msgspec.Struct, rename="pascal"):
    """The body of a POST that lets events start early."""

    start_requests: list[_StartRequest]


class _Event(msgspec.Struct, rename="pascal"):
    """A scheduled event, and the machines that it affects."""

    event_type: str
    resources: list[str]


class _Document(msgspec.Struct, rename="pascal"):
    """The body that lists the scheduled events."""

    events: list[_Event]


async def serve(machine: Machine, ask: Ask) -> Answer:
    version = ask.query.get("api-version", "")
    if ask.headers.get("Metadata", "").lower() != "true":
        return _bad_request("the header Metadata: true is required")
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", version) or (ask.path == EVENTS and version not in VERSIONS):
        return _bad_request("api-version is missing or unknown")
    if ask.path == EVENTS and ask.method == "POST":
        return _acknowledge(machine, ask.body)
    compute = {"name": machine.name, "vmId": str(machine.id), "priority": "Spot"}
    as_text = ask.query.get("format") == "text"
    answers = {
        f"{INSTANCE}/compute/{key}": Answer(value) if as_text else _bad_request("a single value needs format=text")
        for key, value in compute.items()
    }
    answers[INSTANCE] = Answer.json({"compute": compute})
    answers[f"{INSTANCE}/compute"] = Answer.json(compute)
    answers[EVENTS] = _document(machine, version)
    return look_up(ask, answers)


def _bad_request(reason: str) -> Answer:
    return Answer.json({"error": f"Bad request: {reason}"}, status=400)


def _document(machine: Machine, version: str) -> Answer:
    reclaim = machine.reclaim
    started = reclaim is not None and reclaim.started
    # A reclaim changes the document up to three times: it is scheduled, it starts, it is gone.
    incarnation = 1 + 3 * machine.past_reclaims + bool(reclaim) + started
    events = [_event(machine, reclaim, started, version)] if reclaim and version >= PREEMPT_SINCE else []
    return Answer.json({"DocumentIncarnation": incarnation, "Events": events}, noticed=bool(events))


def _event(machine: Machine, reclaim: Termination, started: bool, version: str) -> dict[str, object]:
    return {
        "EventId": str(reclaim.id).upper(),
        "EventType": "Preempt",
        "ResourceType": "VirtualMachine",
        "Resources": [machine.name],
        "EventStatus": "Started" if started else "Scheduled",
        "NotBefore": "" if started else formatdate(int(reclaim.deadline), usegmt=True),
        **{name: value for since, name, value in LATER_FIELDS if version >= since},
    }


def _acknowledge(machine: Machine, body: bytes) -> Answer:
    """The event starts, but the deadline stays: a real machine may be taken at once."""
    try:
        requests = msgspec.json.decode(body, type=_Acknowledgement).start_requests
    except ValueError, RecursionError:
        return _bad_request("the body must hold StartRequests, each with an EventId")
    if not machine.reclaim or {request.event_id.lower() for request in requests} != {str(machine.reclaim.id)}:
        return _bad_request("no such event")
    machine.reclaim.acknowledged = True
    return Answer("")


def read(session: Session) -> bool:
    """A machine also sees its neighbours' events, so it needs its own name."""
    if not session.memory.get("name"):
        reply = session.ask(f"{NAME}?api-version=2021-02-01&format=text", HEADERS)
        session.memory["name"] = reply.parsed(lambda text: text.lower().splitlines()[0])
    document = session.ask(f"{EVENTS}?api-version={VERSIONS[-1]}", HEADERS).parsed(
        msgspec.json.Decoder(_Document).decode
    )
    doomed = (name.lower() for event in document.events if event.event_type == "Preempt" for name in event.resources)
    return session.memory["name"] in doomed
