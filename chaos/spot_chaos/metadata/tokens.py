"""Session tokens, which aws and alibaba handle alike."""

import hmac
import re
from dataclasses import dataclass, replace
from time import monotonic

from spot_chaos.metadata.machine import Answer, Ask, Machine, look_up
from spot_chaos.metadata.session import Reply, Session

TOKEN_PATH = "/latest/api/token"
LONGEST_TTL_S = 21600


@dataclass(frozen=True)
class Tokens:
    """One cloud's session tokens: how the fake issues and checks them, and how a reader gets one.

    A token is its own expiry, signed with its machine's key, so the server stores none.
    """

    header: str
    missing_status: int
    required_by_default: bool

    @property
    def ttl_header(self) -> str:
        return f"{self.header}-ttl-seconds"

    def serve(self, machine: Machine, ask: Ask, answers: dict[str, Answer]) -> Answer:
        if ask.path == TOKEN_PATH:
            return self._issue(machine, ask)
        token = ask.headers.get(self.header)
        if token is None:
            required = self.required_by_default if ask.token_required is None else ask.token_required
            return Answer.error(self.missing_status) if required else look_up(ask, answers)
        expiry = token.partition("-")[0]
        if (
            not token.isascii()
            or token != _signed(machine, expiry)
            or (left_s := int(expiry) / 1000 - monotonic()) <= 0
        ):
            return Answer.error(401)
        # aws-node-termination-handler renews its token by this header.
        return replace(look_up(ask, answers), headers={self.ttl_header: str(round(left_s))})

    def _issue(self, machine: Machine, ask: Ask) -> Answer:
        if ask.method != "PUT":
            return Answer.error(405)
        if "X-Forwarded-For" in ask.headers:
            return Answer.error(403)
        ttl = ask.headers.get(self.ttl_header, "")
        if not re.fullmatch("[0-9]{1,5}", ttl) or not 1 <= int(ttl) <= LONGEST_TTL_S:
            return Answer.error(400)
        expiry_ms = int((monotonic() + int(ttl)) * 1000)
        return Answer(_signed(machine, str(expiry_ms)), headers={self.ttl_header: ttl})

    def get(self, session: Session, path: str) -> Reply:
        """Read as the cloud's default mode allows, and get a new token once that is refused."""
        token = session.memory.get("token")
        if token or not self.required_by_default:
            reply = session.ask(path, {self.header: token} if token else None)
            if reply.status not in (401, 403):
                return reply
        issued = session.ask(TOKEN_PATH, {self.ttl_header: str(LONGEST_TTL_S)}, method="PUT")
        token = session.memory["token"] = issued.parsed(_token)
        return session.ask(path, {self.header: token})


def _signed(machine: Machine, expiry: str) -> str:
    return f"{expiry}-{hmac.digest(machine.token_key, expiry.encode(), 'sha256').hex()}"


def _token(text: str) -> str:
    if not re.fullmatch("[!-~]+", text):
        raise ValueError("not a token")
    return text
