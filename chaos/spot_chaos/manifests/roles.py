"""Telling the user's service from the stock software around it."""

import re

from spot_chaos.manifests import schema

_DEPENDENCY = re.compile(
    r"(?:postgres(?:ql)?|postgis|pgvector|timescaledb|pgbouncer|mysql|mariadb|percona|mongo(?:db)?|cockroach|cassandra"
    r"|scylla|couchdb|clickhouse|influxdb|neo4j|redis|redis-stack|valkey|keydb|dragonfly|memcached|hazelcast|etcd"
    r"|(?:cp-)?(?:zookeeper|kafka)|redpanda|rabbitmq|nats|activemq|activemq-artemis|mosquitto|eclipse-mosquitto|minio"
    r"|elasticsearch|opensearch|localstack|mailhog|mailpit|wiremock|zipkin|mssql)(?:-server|-cluster|-ha|-[0-9]+)?"
)
_SIDECAR = re.compile(
    r"(?:.*-)?(?:proxy|proxyv2|envoy|sidecar|exporter|fluent-?bit|fluentd|filebeat|promtail|vector|daprd|pgbouncer"
    r"|reloader|collector(?:-contrib)?|(?:vault|datadog|jaeger)-agent)"
)
_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


def repository(image: str) -> str:
    """The image without its tag and digest."""
    return re.sub(r":[^/:]*$", "", image.partition("@")[0])


def _short_name(image: str) -> str:
    return repository(image).removesuffix("/server").rpartition("/")[2]


def is_dependency(pod: schema.PodTemplate) -> bool:
    """A stock database, cache or broker."""
    names = [_short_name(container.image) for container in main_candidates(pod)]
    return all(_DEPENDENCY.fullmatch(name) for name in names)


def main_candidates(pod: schema.PodTemplate, workload_name: str = "") -> list[schema.ContainerSpec]:
    """The containers that may be the main one: just one, where that is plain."""
    containers = pod.spec.containers
    for wanted in (pod.metadata.annotations.get(_DEFAULT_CONTAINER), workload_name):
        if named := [one for one in containers if one.name == wanted]:
            return named
    for stock in (_SIDECAR, _DEPENDENCY):
        own = [one for one in containers if not (stock.fullmatch(one.name) or stock.fullmatch(_short_name(one.image)))]
        containers = own or containers
    return containers
