"""Tencent Cloud CVM. Its times are in UTC+8, and do not say so."""

from datetime import datetime, timedelta, timezone

from spot_chaos.cloud.machine import Answer, Ask, Machine, look_up
from spot_chaos.cloud.session import Session

NOTICE = "/latest/meta-data/spot/termination-time"
INSTANCE_ID = "/latest/meta-data/instance-id"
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
    reply = session.ask(NOTICE)
    if reply.status != 404:
        return bool(reply.parsed(lambda text: datetime.strptime(text, TIME_FORMAT)))
    # Any server can answer 404. It means "no notice" only from one that knows the machine.
    session.ask(INSTANCE_ID).parsed(str)
    return False
