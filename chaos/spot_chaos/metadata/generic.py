"""The simplest dialect: one path, no token. No real cloud speaks it."""

from spot_chaos.metadata.machine import Answer, Ask, Machine, look_up
from spot_chaos.metadata.session import Session

NOTICE = "/latest/meta-data/spot/termination"
BEFORE, AFTER = "termination=not", "termination=yes"


async def serve(machine: Machine, ask: Ask) -> Answer:
    return look_up(ask, {NOTICE: Answer(AFTER, noticed=True) if machine.reclaim else Answer(BEFORE)})


def read(session: Session) -> bool:
    return session.ask(NOTICE).parsed(lambda text: {BEFORE: False, AFTER: True}[text])
