"""Short ways to judge a history in a test."""

from spot_chaos.judge import judge
from support.histories import History


def judged(drill):
    return judge(drill.events() if isinstance(drill, History) else drill)


def gist(drill):
    """The verdict, then the kinds of the findings in their order."""
    result = judged(drill)
    return (result.verdict, *(finding.kind for finding in result.findings))


def cause(drill):
    return gist(drill)[:2]


def first_finding(drill):
    return judged(drill).findings[0]
