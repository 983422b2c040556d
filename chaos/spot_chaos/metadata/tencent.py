"""Tencent Cloud CVM. Its times are in UTC+8, and do not say so."""

from datetime import datetime, timedelta, timezone

from spot_chaos.metadata.machine import Answer, Ask, Machine, look_up
from spot_chaos.metadata.session import INSTANCE_ID, Session, absent_until_noticed

NOTICE = "/latest/meta-data/spot/termination-time"
ZONE = timezone(timedelta(hours=8))
TIME_FORMAT = "%Y-%m-%d %H:%M:%S"


async def serve(machine: Machine, ask: Ask) -> Answer:
    answers = {
        INSTANCE_ID: Answer(f"ins-{machine.id.hex[:8]}"),
        "/latest/meta-data/instance-name": Answer(machine.name),
    }
    if machine.reclaim:
        deadline = datetime.fromtimestamp(int(machine.reclaim.deadline), ZONE)
        answers[NOTICE] = Answer(deadline.strftime(TIME_FORMAT), noticed=True)
    return look_up(ask, answers)


def read(session: Session) -> bool:
    return absent_until_noticed(
        session.ask, NOTICE, lambda text: datetime.strptime(text, TIME_FORMAT), INSTANCE_ID, "ins-"
    )
