"""Creating a drill's objects. Nothing that exists is ever changed or replaced."""

from spot_chaos._util.errors import BadInput
from spot_chaos._util.waiting import poll
from spot_chaos.drill.plan import Plan
from spot_chaos.kube.api import Api, ApiError, Json
from spot_chaos.kube.labels import DRILL
from spot_chaos.kube.undo import Undo
from spot_chaos.manifests.pod_specs import pod_template

_GONE_S = 180


def _turn(body: Json) -> int:
    """Pods come after all that they need; webhooks come last, or they would block their own server's pods."""
    if body["kind"] == "CustomResourceDefinition":
        return 0
    if body["kind"].endswith("WebhookConfiguration"):
        return 3
    return 2 if pod_template(body) else 1


class ObjectRefused(BadInput):
    """The cluster would not take one of the objects."""

    def __init__(self, body: Json, message: str) -> None:
        super().__init__(message)
        self.body = body


class Deployer:
    """Creates objects in an order that works, and notes each in the undo journal first."""

    def __init__(self, api: Api, undo: Undo, plan: Plan) -> None:
        self._api, self._undo, self._plan = api, undo, plan
        self._resources: dict[tuple[str, str], Json] = {}
        self._namespaces: dict[str, bool] = {}  # whether we made it
        self._defined: set[str] = set()
        self.notes: list[str] = []
        self.created: list[tuple[str, Json]] = []

    def create_namespaces(self, objects: list[Json]) -> None:
        for body in objects:
            if body["kind"] == "Namespace":
                self._ensure_namespace(body)

    def create_objects(self, objects: list[Json]) -> None:
        for body in sorted(objects, key=_turn):
            if body["kind"] != "Namespace":
                self.create(body)

    def create(self, body: Json) -> Json | None:
        version, kind, metadata = body["apiVersion"], body["kind"], body["metadata"]
        if kind in self._defined:
            poll(lambda: self._resource(version, kind), seconds=60, what=f"the API server to serve {kind}")
        resource = self._resource(version, kind)
        if resource is None:
            if "." not in version or (version.partition("/")[0].endswith(".k8s.io") and "gateway" not in version):
                raise ObjectRefused(body, f"{kind}/{metadata['name']}: the cluster has no {kind} in {version}")
            self.notes.append(f"{kind}/{metadata['name']} was left out, because the cluster has no such kind")
            return None
        collection, goes_with_namespace = f"{_root(version)}/{resource['name']}", False
        if resource["namespaced"]:
            namespace = metadata["namespace"] = metadata.get("namespace") or self._plan.namespace
            collection = f"{_root(version)}/namespaces/{namespace}/{resource['name']}"
            goes_with_namespace = self._ensure_namespace({"metadata": {"name": namespace}})
        path = f"{collection}/{metadata['name']}"
        if not goes_with_namespace or kind == "Service":  # a Service may hold a node port that the next drill needs
            self._undo.will_create(path, self._plan.id)
        try:
            created = self._create(collection, body)
        except ApiError as error:
            if error.status == 409 and kind == "ServiceAccount" and goes_with_namespace:
                return self._api.merge(path, body)  # `default`, which Kubernetes made first
            if error.status >= 500:
                raise
            raise ObjectRefused(body, f"the cluster refused {kind}/{metadata['name']}: {error.message}") from None
        if kind == "CustomResourceDefinition":
            self._defined.add(body["spec"]["names"]["kind"])
        self.created.append((path, created))
        return created

    def _create(self, collection: str, body: Json) -> Json:
        try:
            return self._api.create(collection, body)
        except ApiError as error:
            path = f"{collection}/{body['metadata']['name']}"
            if error.status != 409 or not _is_going(self._api.get(path)):
                raise
        poll(lambda: self._api.get(path) is None, seconds=_GONE_S, what=f"an earlier {path} to go", every=0.2)
        return self._api.create(collection, body)

    def _ensure_namespace(self, body: Json) -> bool:
        name = body["metadata"]["name"]
        if name not in self._namespaces:
            path = f"/api/v1/namespaces/{name}"
            self._undo.will_run_pods(name, self._plan.id)
            self._namespaces[name] = _is_going(self._api.get(path))
            if self._namespaces[name]:
                self._undo.will_create(path, self._plan.id)
                body["metadata"].setdefault("labels", {})[DRILL] = self._plan.id
                self._create("/api/v1/namespaces", body)
        return self._namespaces[name]

    def _resource(self, version: str, kind: str) -> Json | None:
        if (version, kind) not in self._resources:
            for resource in (self._api.get(_root(version)) or {}).get("resources", []):
                if "/" not in resource["name"]:
                    self._resources[version, resource["kind"]] = resource
        return self._resources.get((version, kind))


def _root(version: str) -> str:
    return f"/apis/{version}" if "/" in version else f"/api/{version}"


def _is_going(found: Json | None) -> bool:
    return found is None or "deletionTimestamp" in found["metadata"]
