"""Alibaba Cloud ECS. Its normal mode needs no token, and its hardened mode does."""

from datetime import datetime
from functools import partial

from spot_chaos.metadata.machine import Answer, Ask, Machine, utc_text
from spot_chaos.metadata.session import INSTANCE_ID, Session, absent_until_noticed
from spot_chaos.metadata.tokens import Tokens

NOTICE = "/latest/meta-data/instance/spot/termination-time"
REGION = "/latest/meta-data/region-id"
TOKENS = Tokens("X-aliyun-ecs-metadata-token", missing_status=403, required_by_default=False)


async def serve(machine: Machine, ask: Ask) -> Answer:
    answers = {
        INSTANCE_ID: Answer(f"i-{machine.id.hex[:20]}"),
        "/latest/meta-data/hostname": Answer(machine.name),
        REGION: Answer("cn-hangzhou"),
    }
    if machine.reclaim:
        answers[NOTICE] = Answer(utc_text(machine.reclaim.deadline), noticed=True)
    return TOKENS.serve(machine, ask, answers)


def read(session: Session) -> bool:
    return absent_until_noticed(partial(TOKENS.get, session), NOTICE, _deadline, REGION)


def _deadline(text: str) -> datetime | None:
    """Sources differ on what comes before the notice: a 404, or an empty body."""
    return datetime.fromisoformat(text) if text else None
