"""An ingress controller for manifests that bring none, and an Ingress or HTTPRoute in the form that it serves."""

from typing import Any

from spot_chaos._util.errors import BadInput
from spot_chaos.manifests.objects import Manifest, dig

TRAEFIK_IMAGE = "traefik:v3.7"
NAME = "spot-chaos-ingress"


def stand_in_ingress(door: Manifest) -> Manifest:
    """Its rules, with no class, annotations or TLS: those need a controller and a certificate that are absent."""
    if door.kind == "Ingress":
        spec = {key: value for key in ("rules", "defaultBackend") if (value := dig(door.body, "spec", key))}
    else:
        paths = [path for rule in dig(door.body, "spec", "rules") or [] for path in _paths(door, rule)]
        hosts = [{"host": host} for host in dig(door.body, "spec", "hostnames") or []] or [{}]
        spec = {"rules": [{**host, "http": {"paths": paths}} for host in hosts]}
    return _object("networking.k8s.io/v1", "Ingress", door.namespace, spec=spec)


def _paths(route: Manifest, rule: dict[str, Any]) -> list[dict[str, Any]]:
    """The heaviest backend stands for a rule's split. A filter that changes where a request goes has no stand-in."""
    backends = sorted(rule.get("backendRefs") or [], key=lambda backend: -backend.get("weight", 1))
    if any(each.get("type") == "URLRewrite" for each in rule.get("filters") or []):
        raise BadInput(f"{route.where('spec', 'rules')}: {route} rewrites URLs, which a drill's Ingress cannot")
    return [
        {
            "path": dig(match, "path", "value") or "/",
            "pathType": "Exact" if dig(match, "path", "type") == "Exact" else "Prefix",
            "backend": {"service": {"name": backend.get("name"), "port": {"number": backend.get("port")}}},
        }
        for backend in backends[:1]
        for match in rule.get("matches") or [{}]
    ]


def host_leading_to(ingress: Manifest, services: set[str]) -> str | None:
    """That of the first rule for one of these Services, or else of the first rule, which may lead to a caller."""

    def leads_there(rule: object) -> bool:
        return any(dig(path, "backend", "service", "name") in services for path in dig(rule, "http", "paths") or [])

    rules = sorted(dig(ingress.body, "spec", "rules") or [], key=lambda rule: not leads_there(rule))
    host: str | None = dig(rules, 0, "host")
    return host and host.replace("*", "drill")


def controller_objects(watched: str, namespace: str | None) -> list[Manifest]:
    """Traefik, confined to one namespace. Its Service comes last."""
    flags = [
        "--entrypoints.web.address=:8000",
        "--ping",
        f"--providers.kubernetesingress.namespaces={watched}",
        "--providers.kubernetesingress.disableclusterscoperesources",
        "--providers.providersthrottleduration=10ms",  # the drill's routing lag stands for this delay
        "--global.checknewversion=false",
    ]
    probe = {"httpGet": {"path": "/ping", "port": 8080}, "periodSeconds": 1, "failureThreshold": 30}
    container = {"name": "traefik", "image": TRAEFIK_IMAGE, "args": flags, "readinessProbe": probe}
    labels = {"app.kubernetes.io/name": NAME}
    template = {"metadata": {"labels": labels}, "spec": {"serviceAccountName": NAME, "containers": [container]}}
    read = {
        "": ["services", "secrets", "configmaps"],
        "discovery.k8s.io": ["endpointslices"],
        "networking.k8s.io": ["ingresses"],
    }
    rules = [
        {"apiGroups": [group], "resources": kinds, "verbs": ["get", "list", "watch"]} for group, kinds in read.items()
    ]
    rbac = "rbac.authorization.k8s.io"
    role = {"apiGroup": rbac, "kind": "Role", "name": NAME}
    return [
        _object("v1", "ServiceAccount", namespace),
        _object(f"{rbac}/v1", "Role", namespace, rules=rules),
        _object(
            f"{rbac}/v1", "RoleBinding", namespace, roleRef=role, subjects=[{"kind": "ServiceAccount", "name": NAME}]
        ),
        _object("apps/v1", "Deployment", namespace, spec={"selector": {"matchLabels": labels}, "template": template}),
        _object("v1", "Service", namespace, spec={"selector": labels, "ports": [{"port": 80, "targetPort": 8000}]}),
    ]


def _object(version: str, kind: str, namespace: str | None, **fields: object) -> Manifest:
    metadata = {"name": NAME} | ({"namespace": namespace} if namespace else {})
    return Manifest({"apiVersion": version, "kind": kind, "metadata": metadata, **fields}, origin="the drill")
