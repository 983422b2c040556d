"""The Kubernetes API, in plain JSON: the client's typed models take over a second to load."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import msgspec
import urllib3
import yaml

from spot_chaos._util.errors import BadInput, Inconclusive

Json = dict[str, Any]
_TIMEOUT_S = 30


class ApiError(Inconclusive):
    def __init__(self, request: str, status: int, body: bytes) -> None:
        try:
            self.answer: Json = msgspec.json.decode(body, type=dict)
        except msgspec.DecodeError:
            self.answer = {}
        self.status = status
        self.message: str = self.answer.get("message") or body[:200].decode(errors="replace")
        super().__init__(f"the API server answered {status} to {request}: {self.message}")


class Api:
    """Reads only the kubeconfig that it is given, never writes it, follows no proxy variable, and resends nothing."""

    def __init__(self, kubeconfig: Path, context: str | None = None) -> None:
        from kubernetes.client.configuration import Configuration
        from kubernetes.client.rest import RESTClientObject
        from kubernetes.config import ConfigException, load_kube_config

        self._settings = Configuration()
        self._settings.proxy = None
        self._settings.retries = False
        self._settings.connection_pool_maxsize = 64
        try:
            load_kube_config(str(kubeconfig), context, self._settings, persist_config=False)
        except (ConfigException, OSError) as error:
            raise BadInput(f"{kubeconfig}: {error}") from None
        except yaml.YAMLError, TypeError, ValueError:  # their messages may quote a credential
            raise BadInput(f"{kubeconfig} is not a kubeconfig") from None
        self._pool = RESTClientObject(self._settings).pool_manager
        self.server: str = self._settings.host

    @staticmethod
    def preload() -> None:
        """Do the slow import now, while there is something else to wait for."""
        import kubernetes.client.rest  # noqa: F401

    def close(self) -> None:
        self._pool.clear()

    def open(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: object = None,
        content_type: str = "application/json",
        stream: bool = False,
        timeout: float = _TIMEOUT_S,
    ) -> urllib3.BaseHTTPResponse:
        token = self._settings.auth_settings().get("BearerToken")
        headers = {"Content-Type": content_type} | ({"Authorization": str(token["value"])} if token else {})
        try:
            response = self._pool.request(
                method,
                f"{self.server}{path}?{urlencode(query or {})}",
                body=None if body is None else msgspec.json.encode(body),
                headers=headers,
                preload_content=not stream,
                timeout=urllib3.Timeout(connect=min(timeout, _TIMEOUT_S), read=timeout),
            )
            if response.status >= 300:
                raise ApiError(f"{method} {path}", response.status, response.data)
        except urllib3.exceptions.HTTPError as error:
            raise Inconclusive(f"the API server did not answer {method} {path}: {error}") from None
        return response

    def _json(self, method: str, path: str, **options: Any) -> Json:
        return msgspec.json.decode(self.open(method, path, **options).data, type=dict)

    def _json_if_found(self, method: str, path: str, **options: Any) -> Json | None:
        try:
            return self._json(method, path, **options)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def get(self, path: str, **query: object) -> Json | None:
        return self._json_if_found("GET", path, query=query)

    def items(self, path: str, **query: object) -> list[Json]:
        return list(self._json("GET", path, query=query)["items"])

    def create(self, path: str, body: Json) -> Json:
        return self._json("POST", path, body=body)

    def merge(self, path: str, patch: Json, *, strategic: bool = False) -> Json | None:
        content_type = f"application/{'strategic-' * strategic}merge-patch+json"
        return self._json_if_found("PATCH", path, body=patch, content_type=content_type)

    def delete(self, path: str, **query: object) -> None:
        self._json_if_found("DELETE", path, query=query)


def pod_path(pod: Json) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def condition(resource: Json, kind: str) -> Json:
    return next((each for each in resource.get("status", {}).get("conditions") or [] if each["type"] == kind), {})


def is_ready(resource: Json) -> bool:
    return bool(condition(resource, "Ready").get("status") == "True")


def can_move(pod: Json) -> bool:
    """As `kubectl drain` does, leave a DaemonSet's pods and the node's own static ones."""
    return not any(owner["kind"] in ("DaemonSet", "Node") for owner in pod["metadata"].get("ownerReferences", []))
