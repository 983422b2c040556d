"""Plans made from small manifests."""

from spot_chaos.drill.plan import Plan
from spot_chaos.scenario.model import Scenario
from support.manifests import write


def scenario_of(folder, *bodies, **options):
    files = {f"k8s/{number:02}.yaml": one for number, one in enumerate(bodies)}
    return Scenario.of({"manifests": write(folder, files) / "k8s", **options})


def plan_of(folder, *bodies, **options):
    return Plan.of(scenario_of(folder, *bodies, **options))
