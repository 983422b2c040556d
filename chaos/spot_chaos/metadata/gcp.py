"""Google Compute Engine, with long polling."""

import asyncio
import hashlib
import re
from contextlib import suppress
from dataclasses import replace

from spot_chaos.metadata.machine import Answer, Ask, Machine, look_up
from spot_chaos.metadata.session import Session

ROOT = "/computeMetadata/v1"
NOTICE = f"{ROOT}/instance/preempted"
FLAVOR = {"Metadata-Flavor": "Google"}


async def serve(machine: Machine, ask: Ask) -> Answer:
    answer = await _answer(machine, ask)
    etag = {"ETag": _etag(answer)} if answer.status == 200 else {}
    return replace(answer, headers=FLAVOR | etag, content_type="application/text")


async def _answer(machine: Machine, ask: Ask) -> Answer:
    if ask.path == "/":  # clients detect the platform by this answer's headers
        return Answer("computeMetadata/\n")
    if ask.headers.get("Metadata-Flavor") != "Google" or "X-Forwarded-For" in ask.headers:
        return Answer.error(403)
    answer = _current(machine, ask)
    if answer.status != 200 or ask.query.get("wait_for_change", "").lower() != "true":
        return answer
    timeout = ask.query.get("timeout_sec")
    if timeout is not None and not re.fullmatch("[0-9]{1,9}", timeout):
        return Answer.error(400)
    known = ask.query.get("last_etag", _etag(answer))
    with suppress(TimeoutError):
        async with asyncio.timeout(None if timeout is None else int(timeout)):
            await machine.until(lambda: _etag(_current(machine, ask)) != known)
    return _current(machine, ask)


def _current(machine: Machine, ask: Ask) -> Answer:
    facts = {
        "instance/id": str(machine.id.int >> 65),
        "instance/name": machine.name,
        "instance/hostname": machine.name,
        "instance/zone": "projects/123456789012/zones/us-central1-a",
        "instance/maintenance-event": "NONE",
        "instance/scheduling/preemptible": "TRUE",
        "project/project-id": "spot-chaos",
        "project/numeric-project-id": "123456789012",
    }
    answers = {f"{ROOT}/{path}": Answer(text) for path, text in facts.items()}
    return look_up(ask, answers | {NOTICE: Answer("TRUE", noticed=True) if machine.reclaim else Answer("FALSE")})


def _etag(answer: Answer) -> str:
    return hashlib.sha256(answer.text.encode()).hexdigest()[:16]


def read(session: Session) -> bool:
    return session.ask(NOTICE, FLAVOR).parsed(lambda text: {"FALSE": False, "TRUE": True}[text])
