"""Amazon EC2's IMDS, with all that aws-node-termination-handler reads."""

import json
from functools import partial

import msgspec

from spot_chaos.metadata.machine import Answer, Ask, Machine, utc_text
from spot_chaos.metadata.session import Session, absent_until_noticed
from spot_chaos.metadata.tokens import Tokens

META = "/latest/meta-data"
NOTICE = f"{META}/spot/instance-action"
TOKENS = Tokens("X-aws-ec2-metadata-token", missing_status=401, required_by_default=True)


class _InstanceAction(msgspec.Struct):
    """The body of a spot interruption notice."""

    action: str
    time: str


async def serve(machine: Machine, ask: Ask) -> Answer:
    answers = _facts(machine)
    if reclaim := machine.reclaim:
        deadline = utc_text(reclaim.deadline)
        answers |= {
            NOTICE: Answer(json.dumps({"action": "terminate", "time": deadline}), noticed=True),
            f"{META}/spot/termination-time": Answer(deadline, noticed=True),
            f"{META}/events/recommendations/rebalance": Answer(json.dumps({"noticeTime": utc_text(reclaim.issued)})),
        }
    return TOKENS.serve(machine, ask, answers)


def _facts(machine: Machine) -> dict[str, Answer]:
    identity = {
        "accountId": "123456789012",
        "instanceId": f"i-{machine.id.hex[:17]}",
        "instanceType": "m5.large",
        "privateIp": "192.0.2.10",
        "availabilityZone": "us-east-1a",
        "region": "us-east-1",
    }
    facts = {
        "instance-id": identity["instanceId"],
        "instance-type": identity["instanceType"],
        "instance-life-cycle": "spot",
        "hostname": machine.name,
        "local-hostname": machine.name,
        "public-hostname": machine.name,
        "local-ipv4": identity["privateIp"],
        "public-ipv4": "203.0.113.10",
        "placement/availability-zone": identity["availabilityZone"],
        "placement/region": identity["region"],
        "events/maintenance/scheduled": "[]",  # repeated 404s here make the handler panic
    }
    answers = {f"{META}/{path}": Answer(text) for path, text in facts.items()}
    return answers | {"/latest/dynamic/instance-identity/document": Answer(json.dumps(identity))}


def read(session: Session) -> bool:
    """Any action counts: a machine that is stopped or hibernated loses its pods too."""
    parse = msgspec.json.Decoder(_InstanceAction).decode
    return absent_until_noticed(partial(TOKENS.get, session), NOTICE, parse, f"{META}/placement/availability-zone")
