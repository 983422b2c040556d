"""Deciding, from the workers' reports, when the warm-up is over or has no hope."""

from collections import Counter
from collections.abc import Sequence

from spot_chaos.load.messages import Report

QUIET_S = 2.0
LEAST_TIMEOUT_S = 10.0
WRONG_REQUEST_S = 4.0
NO_SUCCESS_S = 15.0
STILL_FAILING_S = 30.0
REFUSED = "a refused connection"
TOO_SLOW = "an answer slower than the timeout"

MALFORMED = "an answer that is not HTTP/1.1"
NOT_HTTP2 = "an answer that is not HTTP/2"
NOT_GRPC = "an answer that is not gRPC"
GRPC_ANSWER = "a gRPC error"
NOT_WEBSOCKET = "an answer that is not WebSocket"
NOT_UPGRADED = "an HTTP answer in place of a WebSocket"
NO_ANSWER = "a connection closed with no answer"
BAD_TLS = "a failed TLS handshake"
BAD_CERTIFICATE = "a certificate that cannot be verified"
WRONG_BODY = "a body with no match for --expect-body"
OVER_LATENCY = "an answer slower than --max-latency"
_GRPC_CODES = (
    "OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS",
    "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED",
    "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
)  # fmt: skip
# Running the drill again cannot mend these.
_WRONG_REQUEST = {
    **dict.fromkeys(
        (MALFORMED, NOT_HTTP2, NOT_GRPC, NOT_WEBSOCKET), "the port speaks another protocol, so check --port"
    ),
    GRPC_ANSWER: "give --protocol grpc",
    NOT_UPGRADED: "check --path",
    NO_ANSWER: "the port may speak TLS or another protocol, so check --port",
    BAD_TLS: "check the URL's scheme and port",
    BAD_CERTIFICATE: "name the file of its authority in SSL_CERT_FILE, or check the URL's host",
    WRONG_BODY: "check --expect-body and --path",
    "status 400": "check --header and --body",
    "status 401": "give credentials with --header",
    "status 403": "give credentials with --header",
    "status 404": "check --path",
    "status 405": "check --method",
    "status 415": "give a Content-Type with --header",
    "status 422": "check --body",
    "status 426": "check --protocol",
    "gRPC status INVALID_ARGUMENT": "check --body",
    "gRPC status NOT_FOUND": "check --body",
    "gRPC status PERMISSION_DENIED": "give credentials with --header",
    "gRPC status UNAUTHENTICATED": "give credentials with --header",
    "gRPC status UNIMPLEMENTED": "check --path",
}
_REMEDIES = {
    **_WRONG_REQUEST,
    REFUSED: "check the port",
    TOO_SLOW: "raise --timeout",
    OVER_LATENCY: "raise --max-latency",
}


def grpc_error(code: int) -> str:
    return f"gRPC status {_GRPC_CODES[code] if code < len(_GRPC_CODES) else code}"


class WarmUpState:
    """How far the warm-up has come, by the latest report of every load process."""

    def __init__(self, reports: Sequence[Report], given_timeout_s: float | None = None) -> None:
        self._given_timeout_s = given_timeout_s
        baselines = [report.baseline for report in reports]
        self.now = min(report.t for report in reports)
        self.began = max(baseline.began for baseline in baselines)
        self.oldest = min(report.oldest for report in reports)
        self.settled = min(report.settled for report in reports)
        self.unproven = sum(report.unproven for report in reports)
        self.slowest_s = max(baseline.slowest_s for baseline in baselines)
        self.last_error = max(baseline.last_error for baseline in baselines)
        self.last_error_began = max(baseline.last_error_began for baseline in baselines)
        self.usual_s = min((each.usual_s for each in baselines if each.usual_s is not None), default=None)
        self.server = max(baseline.server for baseline in baselines)
        self.errors = sum((Counter(baseline.errors) for baseline in baselines), Counter[str]())
        self.first_success = min(filter(None, (baseline.first_success for baseline in baselines)), default=None)
        # No request that began at or before this can be judged.
        self.spoiled = max(min(baseline.began for baseline in baselines), self.last_error_began)

    @property
    def is_steady(self) -> bool:
        """Every open request must be one that can be judged, and slow answers must have had time to show."""
        return (
            self.first_success is not None
            and not self.unproven
            and self.now - max(self.began, self.last_error) >= QUIET_S
            and self.settled > self.first_success
            and self.oldest > self.spoiled
            and self.now - self.settled < self.timeout_s
        )

    @property
    def since(self) -> float:
        return min(self.now - QUIET_S, self.oldest)

    @property
    def timeout_s(self) -> float:
        slowest_s = max(self.slowest_s, self.now - self.settled)
        return self._given_timeout_s or max(LEAST_TIMEOUT_S, round(3 * slowest_s, 3))

    def is_hopeless(self, ramp_s: float) -> bool:
        failing_s = self.last_error - self.began
        if self.first_success is not None:
            return failing_s > STILL_FAILING_S + ramp_s + 3 * self.slowest_s
        if self.settled < self.began + ramp_s + 1:  # the first requests may yet succeed
            return False
        return failing_s > (WRONG_REQUEST_S if self.is_bad_input and NO_ANSWER not in self.errors else NO_SUCCESS_S)

    @property
    def is_bad_input(self) -> bool:
        return self.first_success is None and bool(self.errors) and self.errors.keys() <= _WRONG_REQUEST.keys()

    def explain(self, *, remedy: bool = True) -> str:
        if not self.errors:
            if self.first_success is None:
                return "no request was answered"
            return f"{self.unproven:,} clients had no answer" if self.unproven else "some requests had no answer"
        common = self.errors.most_common(4)
        advice = "".join(f": {_REMEDIES[error]}" for error, _ in common[:1] if remedy and error in _REMEDIES)
        if self.first_success is None and len(common) == 1:
            return f"all {common[0][1]:,} requests got {common[0][0]}{advice}"
        start = "no request succeeded" if self.first_success is None else "errors kept coming"
        return f"{start} ({', '.join(f'{count:,} got {error}' for error, count in common)}){advice}"
