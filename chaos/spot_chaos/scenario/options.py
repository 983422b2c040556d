"""The scenario's options as flags. The command line and pytest both read this table, without importing the model."""

from collections.abc import Mapping
from typing import NamedTuple

from spot_chaos.scenario.clouds import CLOUDS


class Option(NamedTuple):
    """One option of a scenario, as a flag."""

    name: str
    metavar: str | None  # None for a switch
    help: str
    repeats: bool = False

    @property
    def flag(self) -> str:
        return "header" if self.name == "headers" else self.name.replace("_", "-")


WORKLOAD = (
    Option("values", "FILE", "A Helm values file.", repeats=True),
    Option("set", "KEY=VALUE", "A Helm value, as Helm's --set takes it.", repeats=True),
    Option("exclude", "PATTERN", "Leave out the files and folders that match.", repeats=True),
    Option("replicas", "N", "The workload's replicas. Default: what the manifests say."),
    Option("workload", "[KIND/]NAME", "The workload to reclaim, where there are several."),
    Option("container", "NAME", "Its main container, where that is unclear."),
)
DEPLOY = (
    *WORKLOAD,
    Option("service", "NAME", "The Service to load, where several select the workload."),
    Option("port", "PORT", "The Service's port, by name or number, where it has several."),
    Option(
        "through", "[KIND/]NAME", "Send the load in at this Service, Ingress or HTTPRoute, which leads to the workload."
    ),
    Option("image", "[CONTAINER=]IMAGE", "Run this image in the main container, or in the named one.", repeats=True),
    Option("gc_log", None, "Turn on the JVM's GC log, to show its pauses."),
    Option("ready_timeout", "TIME", "How long the pods may take to get ready. Default: 5m."),
    Option("nodes", "N", "How many nodes to reclaim. Default: 1."),
    Option("doomed_pods", "N", "How many of the workload's pods to put on them. Default: one a node."),
)
REQUESTS = (
    Option("protocol", "NAME", "http1, http2, grpc or websocket. Default: what the Service's port says, or http1."),
    Option("proto", "FILE", "gRPC's schema, as a .proto or descriptor file. Default: ask the server's reflection."),
    Option("method", "METHOD", "The requests' method. Default: GET."),
    Option("headers", "'NAME: VALUE'", "A request header. Its value is never recorded.", repeats=True),
    Option("body", "TEXT", "The requests' body."),
    Option(
        "expect_status", "STATUS", "A status that counts as ok. Default: 2xx, and the baseline's 3xx.", repeats=True
    ),
    Option("expect_body", "REGEX", "An answer is ok only if its body has a match."),
    Option("max_latency", "TIME", "An answer is ok only if it takes no longer."),
    Option("in_flight", "N", "Keep this many requests open for each pod."),
    Option("rate", "N", "Start this many requests a second in all, whatever the answers."),
    Option("timeout", "TIME", "The clients' timeout. Default: 10s, or three times the baseline's slowest answer."),
    Option("locustfile", "FILE", "Send the requests of this locustfile."),
    Option("load_processes", "N", "Local Locust processes. Default: as many as the load needs."),
)
LOAD = (
    Option("path", "PATH", "The path to request. Default: /."),
    *REQUESTS,
    Option("retries", "N", "Send a lost request again, up to N times, as your clients do."),
    Option("retry_delay", "TIME", "The pause before each retry. Default: 1s."),
    Option("remote_workers", "N", "Wait for N `spot-chaos worker` processes on other machines."),
    Option("load_bind", "ADDRESS:PORT", "Where those workers connect to."),
    Option("no_load", None, "Send no requests, as for a queue worker."),
)
TIMING = (
    Option("cloud", "NAME", f"One of {', '.join(CLOUDS)}. Default: generic."),
    Option("window", "TIME", "From the notice to the node's death. Default: the cloud's own."),
    Option("eviction_delay", "TIME", "From the taint to the evictions. Default: 3s, but none on gcp or for Karpenter."),
)
RECLAIM = (
    *TIMING,
    Option("routing_lag", "TIME", "How late routing follows the endpoints. Default: 1s."),
    Option("disruption", "drain|karpenter|node-shutdown", "How pods are stopped. Default: as would really happen."),
    Option("handler", "builtin|none", "With none, a handler of yours must find the notice."),
    Option("require_token", None, "On alibaba, refuse metadata requests with no token, as its hardened mode does."),
    Option("full_window", None, "Wait the window out, even after every pod has ended."),
    Option("no_notice", None, "Kill the nodes with no warning."),
    Option("stagger", "TIME", "The gap between the nodes' notices. Default: none."),
    Option("jitter", "TIME", "Lengthen each gap at random, by up to this much."),
    Option("replacement_delay", "TIME", "How long a replacement waits for capacity. Default: until the old pod ends."),
    Option("seed", "N", "Seeds each random choice. Default: 0."),
    Option("control", None, "First send the same load through a rolling update, to compare."),
)
VERDICT = (
    Option(
        "marker", "PATTERN", "The drain marker: TEXT, re:REGEX or json:FIELD=TEXT, after @CONTAINER:.", repeats=True
    ),
    Option("no_marker", None, "Require no marker, even of Spring Boot."),
    Option("failure_line", "PATTERN", "A line that means that the drain failed.", repeats=True),
    Option("job_accepted", "REGEX", "A log line whose one group is the id of an accepted job."),
    Option("job_finished", "REGEX", "The same for a finished job."),
    Option("redelivery", "TIME", "The longest that the broker takes to hand on a dead pod's job; 0 for no broker."),
    Option("allow_lost", "N", "Pass with up to N lost requests."),
    Option("waive", "KIND", "Do not fail for this kind of finding.", repeats=True),
    Option("report_only", None, "Report the verdict, but do not fail."),
)
FLEET = Option("all", None, "Drill every workload in the manifests, in as few reclaims as keep each verdict its own.")
ALL = (*DEPLOY, *LOAD, *RECLAIM, *VERDICT)

# Not part of a scenario: a file in a repository must never be enough to reach a real cluster.
STAGING = (
    Option("kubeconfig", "FILE", "Drill on a staging cluster of this kubeconfig, and not on kind."),
    Option("context", "NAME", "Its context. The current one is never used."),
    Option("url", "URL", "Where the workload's Service answers there."),
    Option("kill_command", "COMMAND", "Kills the node named {node} there. It runs with no shell."),
    Option("restore_command", "COMMAND", "Brings {node} back afterwards."),
)


def given(values: Mapping[str, object]) -> dict[str, object]:
    """Only the options that the user set."""
    return {name: value for name, value in values.items() if value not in (None, False, (), [])}
