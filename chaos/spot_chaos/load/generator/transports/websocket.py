"""WebSocket: each client sends a message and awaits one, again and again."""

from websockets.frames import CloseCode

from spot_chaos.history.events import RequestEnd, SocketClosed
from spot_chaos.load.generator.ledger import Ledger, OpenRequest
from spot_chaos.load.generator.transports.base import ConnectionPool, check_answer, talk_on_connection
from spot_chaos.load.generator.websocket_connection import Turn, WebSocketConnection
from spot_chaos.load.messages import LoadPlan
from spot_chaos.load.warmup import NOT_UPGRADED, NOT_WEBSOCKET

CROSSING_S = 0.25  # a message that is older at the close frame did not cross it: the server held it
CLEAN_CODES = {
    CloseCode.NORMAL_CLOSURE,
    CloseCode.GOING_AWAY,
    CloseCode.NO_STATUS_RCVD,
    CloseCode.SERVICE_RESTART,
    CloseCode.TRY_AGAIN_LATER,
}


class WebSocket:
    """Sends one text message for each attempt, and opens a socket first where the client has none."""

    def __init__(self, plan: LoadPlan, ledger: Ledger) -> None:
        self._plan, self._ledger = plan, ledger

    def attempt(self, entry: OpenRequest, end: RequestEnd, pool: ConnectionPool[WebSocketConnection]) -> str:
        plan, turn = self._plan, Turn()
        end.idempotent = False
        connection, detail = talk_on_connection(
            plan.target,
            self._ledger,
            entry,
            end,
            pool,
            new=lambda: WebSocketConnection(entry.started, plan, self._note_close, self._note_cut),
            talk=lambda connection: connection.take_turn(turn),
            is_answered=lambda: turn.answered,
        )
        if end.error:
            return detail
        response = connection.response
        end.status = int(response.status_code) if response else 0
        if not (turn.answered and response):
            return _explain(entry, end, connection, turn)
        server = "".join(response.headers.get_all("Server")[:1])
        end.error = check_answer(plan, self._ledger, entry, turn.reply, kept_alive=not pool.fresh, server=server)
        return ""

    def _note_close(self, connection: WebSocketConnection, code: int) -> None:
        if code in CLEAN_CODES:
            self._ledger.note(SocketClosed(port=connection.port, opened=connection.opened, code=code))

    def _note_cut(self, connection: WebSocketConnection) -> None:
        end = RequestEnd(id=0, error="socket-cut", port=connection.port, opened=connection.opened, idempotent=False)
        self._ledger.record_past(end, seconds=0.0)


def _explain(entry: OpenRequest, end: RequestEnd, connection: WebSocketConnection, turn: Turn) -> str:
    """Why a message has no answer."""
    if connection.crash:
        end.error = "client"
        return f"{type(connection.crash).__name__} in the load generator"
    if connection.close_code is not None:
        end.error = "cut" if turn.reply else "closed"
        end.resendable = connection.close_code in CLEAN_CODES and not turn.reply and turn.held_s <= CROSSING_S
        return f"a close frame with code {connection.close_code} in place of an answer"
    if connection.response and not connection.upgraded:
        end.error = "status"
        return NOT_UPGRADED if end.status < 300 else ""
    end.error = entry.failure(begun=connection.heard, vanished=connection.vanished)
    if connection.upgraded and end.error != "timeout":
        end.error = "socket-cut"
    return NOT_WEBSOCKET if connection.malformed else ""
