"""A node handler such as a user might write: poll aws's metadata, then cordon the node and evict its pods."""

import http.client
import json
import os
import ssl
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
POLL_S = 0.5


def send(connection, method, path, headers, body=None):
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def notice_status(url, use_token):
    metadata = http.client.HTTPConnection(urlsplit(url).netloc, timeout=2)
    headers = {}
    if use_token:
        status, token = send(metadata, "PUT", "/latest/api/token", {"X-aws-ec2-metadata-token-ttl-seconds": "60"})
        if status != 200:
            raise http.client.HTTPException(f"no token: {status}")
        headers["X-aws-ec2-metadata-token"] = token
    return send(metadata, "GET", "/latest/meta-data/spot/instance-action", headers)[0]


def in_cluster_api(method, path, body=None):
    connection = http.client.HTTPSConnection(
        os.environ["KUBERNETES_SERVICE_HOST"],
        int(os.environ["KUBERNETES_SERVICE_PORT"]),
        context=ssl.create_default_context(cafile=ACCOUNT / "ca.crt"),
        timeout=5,
    )
    headers = {
        "Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}",
        "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json",
    }
    status, text = send(connection, method, path, headers, body and json.dumps(body))
    if status >= 300 and not (method == "POST" and status in (404, 429)):
        raise http.client.HTTPException(f"{method} {path}: {status} {text}")
    return json.loads(text)


def drain(node, api):
    """One pass. The next one retries the pods that a disruption budget held back."""
    api("PATCH", f"/api/v1/nodes/{node}", {"spec": {"unschedulable": True}})
    for pod in api("GET", f"/api/v1/pods?fieldSelector=spec.nodeName%3D{node}")["items"]:
        about = pod["metadata"]
        owners = {owner["kind"] for owner in about.get("ownerReferences", [])}
        if not owners & {"DaemonSet", "Node"} and "deletionTimestamp" not in about:
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": about["name"]}}
            answer = api("POST", f"/api/v1/namespaces/{about['namespace']}/pods/{about['name']}/eviction", eviction)
            print(f"evicting {about['name']}: {answer.get('code')}")


def main():
    url = os.environ.get("SPOT_CHAOS_METADATA_URL") or sys.exit("SPOT_CHAOS_METADATA_URL is not set")
    use_token = os.environ.get("USE_TOKEN") != "false"
    previous = None
    while True:
        try:
            status = notice_status(url, use_token)
            if status != previous:
                print(f"instance-action: {status}")
            previous = status
            if status == 200:
                drain(os.environ["NODE_NAME"], in_cluster_api)
        except (OSError, http.client.HTTPException) as error:
            print(f"will try again: {error}")
        time.sleep(POLL_S)


if __name__ == "__main__":
    main()
