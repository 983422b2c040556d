"""How far to raise the default load, so that a pod is sure to have work open at its stop signal.

Only kept-alive clients count: routing has moved new connections elsewhere by then.
"""

import math

from spot_chaos.judge.proof import WELL_AFTER_S
from spot_chaos.load.messages import AddClients, LoadPlan

FORESEEN_REQUESTS = 12  # for each pod; by chance, fewer than the judge's 3 about once in 2,000 drills
PERIOD_S = 0.1
MOST_FOR_A_POD = 64
MOST_IN_ALL = 256
# Tomcat can reject a request that it is reading as it pauses, and every added request makes that likelier.
MOST_FOR_A_SPRING_BOOT_POD = 12


def clients_to_add(plan: LoadPlan, usual_s: float, *, pods: int, spring_boot: bool, shared_by: int = 1) -> AddClients:
    def chance(period_s: float) -> float:
        """That a client has a request open at the signal which ends well after it."""
        return max(usual_s - WELL_AFTER_S, 0) / max(usual_s, period_s)

    kept_alive = range(1, plan.clients, 2)
    foreseen = sum(chance(plan.periods_s[client % len(plan.periods_s)]) for client in kept_alive) / pods
    needed = math.ceil((FORESEEN_REQUESTS - foreseen) / chance(PERIOD_S)) if chance(PERIOD_S) else math.inf
    if spring_boot and needed > MOST_FOR_A_SPRING_BOOT_POD:
        needed = 0
    # Loads that run at once share out the rate that one alone may reach.
    own_share = MOST_IN_ALL * min(1, max(usual_s, PERIOD_S) / PERIOD_S / shared_by)
    total = min(pods * min(max(needed, 0), MOST_FOR_A_POD), own_share)
    return AddClients(int(total), PERIOD_S, spread_s=min(max(usual_s, PERIOD_S), 1.0))
