"""Alibaba Cloud ECS, in hardened mode."""

from datetime import datetime

from spot_chaos.cloud.machine import Answer, Ask, Machine, utc_text
from spot_chaos.cloud.session import Session
from spot_chaos.cloud.tokens import Tokens

NOTICE = "/latest/meta-data/instance/spot/termination-time"
TOKENS = Tokens("X-aliyun-ecs-metadata-token", missing_status=403)


async def serve(machine: Machine, ask: Ask) -> Answer:
    answers = {
        "/latest/meta-data/instance-id": Answer(f"i-{machine.id.hex[:20]}"),
        "/latest/meta-data/hostname": Answer(machine.name),
        "/latest/meta-data/region-id": Answer("cn-hangzhou"),
    }
    if machine.reclaim:
        answers[NOTICE] = Answer(utc_text(machine.reclaim.deadline), noticed=True)
    return TOKENS.serve(machine, ask, answers)


def read(session: Session) -> bool:
    reply = TOKENS.get(session, NOTICE)
    # Sources differ on what comes before the notice: a 404, or an empty body.
    return reply.status != 404 and reply.parsed(lambda text: bool(text and datetime.fromisoformat(text)))
