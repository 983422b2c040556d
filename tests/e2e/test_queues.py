"""The examples with a real Kafka, and a real Celery on Redis: each verdict is set against the broker's own state."""

import json
import re

import pytest

from spot_chaos.scenario.file import read_scenarios
from support.drills import ROOT, Running, events

pytestmark = [pytest.mark.slow, pytest.mark.alone]


def kafka_will_deliver(state, job):
    partition, offset = job.split("-")
    return int(offset) >= state["committed"].get(partition, 0)


def redis_will_deliver(state, job):
    return job in state["queued"] + state["unacked"]


def drill(spot, spot_cluster, scenario):
    """The result, and the broker's states as the producer logged them: the drill removes the broker as it ends."""
    app = spot.deploy(**{name: getattr(scenario, name) for name in scenario.model_fields_set})
    kubectl = ["kubectl", "--kubeconfig", spot_cluster.kubeconfig, "--namespace", app.namespace]
    with Running(*kubectl, "logs", "--follow", "deployment/producer") as producer:
        producer.wait_for('{"ms"')
        result = spot.reclaim(app)
    return result, [json.loads(line) for line in producer.output.splitlines() if line.startswith('{"ms"')]


def by_the_broker(folder, result, states, will_deliver):
    """What must become of the reclaimed pod's jobs, going by what the broker held just after that pod's exit."""
    (pod,) = result.pods
    state = next(each for each in states if each["ms"] / 1000 > result.noticed_at + pod.exit_at + 1)
    log = "\n".join(line["text"] for line in events(folder, "log") if line["pod"] == pod.name)
    accepted = set(re.findall(result.scenario.job_accepted, log))
    finished = set(re.findall(result.scenario.job_finished, log))
    kept = {job for job in accepted if will_deliver(state, job)}
    return {"lost": accepted - finished - kept, "taken_over": kept - finished, "done_twice": kept & finished}


@pytest.mark.parametrize(
    ("example", "name", "will_deliver", "loses"),
    [
        ("kafka", "auto-commit", kafka_will_deliver, True),
        ("kafka", "commit-when-done", kafka_will_deliver, False),
        ("celery", "early-ack", redis_will_deliver, True),
        ("celery", "late-ack", redis_will_deliver, False),
    ],
    ids=["kafka-auto-commit", "kafka-commit-when-done", "celery-early-ack", "celery-late-ack"],
)
def test_the_verdict_agrees_with_the_broker(spot, spot_cluster, example, name, will_deliver, loses):
    scenarios = {each.name: each for each in read_scenarios(ROOT / "examples" / example / "spot-chaos.toml")}
    result, states = drill(spot, spot_cluster, scenarios[name])

    assert result.verdict == ("fail" if loses else "pass"), str(result)
    assert ("accepted-work-lost" in [finding.kind for finding in result.findings]) == loses, str(result)
    jobs, truth = result.report.jobs, by_the_broker(result.folder, result.report, states, will_deliver)
    assert {fate: getattr(jobs, fate) for fate in truth} == {fate: len(ids) for fate, ids in truth.items()}, truth
    assert (bool(truth["lost"]), jobs.waiting) == (loses, 0)
    if not loses:
        assert 5 < jobs.stall_s < scenarios[name].redelivery
