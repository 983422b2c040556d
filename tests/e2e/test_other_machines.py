"""What differs on other people's machines: their images, their cgroups, their way to the nodes."""

import hashlib
import io
import json
import tarfile

import pytest

from spot_chaos import BadInput, Inconclusive
from spot_chaos.cluster import images
from spot_chaos.cluster.engine import architecture
from spot_chaos.cluster.node import LEAVE_ROOT_CGROUP
from support.drills import HEALTHY, WORKLOADS, cli, kinds, objects, report, sh, write


def test_our_nodes_lay_their_own_routes_and_run_containerd_2(spot, spot_cluster):
    (name,) = spot.deploy(HEALTHY).doomed_nodes
    (node,) = [node for node in spot_cluster.spot if node.name == name]
    daemons = spot_cluster.api.items("/apis/apps/v1/namespaces/kube-system/daemonsets")

    assert [daemon["metadata"]["name"] for daemon in daemons] == ["kube-proxy"]
    assert f"via {spot_cluster.on_demand[0].address} " in node.run("ip route")
    assert node.run("crictl version | grep RuntimeVersion").split()[1].lstrip("v").startswith("2.")


def save_as_the_containerd_store_does(path, name):
    """An index of several platforms, with the blobs of ours alone."""
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def blob(kind, content, *, present=True, **fields):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(data).hexdigest()
        if present:
            files[f"blobs/sha256/{digest}"] = data
        return {
            "mediaType": f"application/vnd.oci.image.{kind}",
            "digest": f"sha256:{digest}",
            "size": len(data),
            **fields,
        }

    def manifest(cpu, *, present):
        platform, layer = {"os": "linux", "architecture": cpu}, blob("layer.v1.tar", bytes(1024))
        config = blob("config.v1+json", {**platform, "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]}})
        return blob(
            "manifest.v1+json",
            {"schemaVersion": 2, "config": config, "layers": [layer]},
            present=present,
            platform=platform,
        )

    others = [manifest(cpu, present=False) for cpu in ("386", "arm")]
    index = {"schemaVersion": 2, "manifests": [manifest(architecture(), present=True), *others]}
    named = blob("index.v1+json", index, annotations={"io.containerd.image.name": name})
    files["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [named]}).encode()
    with tarfile.open(path, "w") as archive:
        for file, data in files.items():
            member = tarfile.TarInfo(file)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def test_an_image_with_one_platforms_layers_is_imported(spot_cluster, tmp_path):
    assert spot_cluster.kubeconfig.exists()
    node, name, archive = spot_cluster.on_demand[0], "docker.io/spot-chaos/partial:1", tmp_path / "image.tar"
    save_as_the_containerd_store_does(archive, name)
    with pytest.raises(Inconclusive, match="not found"):
        node.run("ctr -n k8s.io images import --local -", stdin=archive.read_bytes())

    images._import(node, archive, set(), mounted=False)

    assert name in node.run("ctr -n k8s.io images list --quiet")


def test_an_image_for_another_cpu_is_refused_by_name(spot, tmp_path):
    tarfile.open(tmp_path / "empty.tar", "w").close()
    sh("docker", "import", "--platform", "linux/s390x", tmp_path / "empty.tar", "spot-chaos/mainframe:1")
    with pytest.raises(BadInput, match=f"is for s390x, and this Docker engine runs {architecture()}"):
        spot.deploy(write(tmp_path, objects(container={"image": "spot-chaos/mainframe:1"})))


def test_a_script_leaves_the_root_of_a_cgroup_v2(spot_cluster):
    """A cgroup namespace shows it what it would see on a booting node, on a host of either version."""
    assert spot_cluster.kubeconfig.exists()
    inside = 'mount -t cgroup2 none /sys/fs/cgroup; grep ^0:: /proc/$$/cgroup; eval "$1"; grep ^0:: /proc/$$/cgroup'
    outside = """mount -t cgroup2 none /mnt; mkdir -p /mnt/booting; echo $$ >/mnt/booting/cgroup.procs
        exec unshare --cgroup bash -ec "$1" bash "$2"
    """
    script = 'unshare --mount bash -ec "$1" bash "$2" "$3"'
    assert spot_cluster.on_demand[0].run(script, outside, inside, LEAVE_ROOT_CGROUP).split() == [
        "0::/",
        "0::/init.scope",
    ]


@pytest.mark.own_cluster
@pytest.mark.slow
def test_through_loopback_ports_a_fault_gets_its_own_kind_and_no_unexplained_loss(tmp_path):
    faults = [
        "no-drain",
        "endpoint-race",
        "capacity-gap",
        "signal-swallowed",
        "notice-missed",
        "rejects-while-draining",
    ]
    files = [WORKLOADS / f"faults/{kind}/spot-chaos.toml" for kind in faults]
    env = {"SPOT_CHAOS_ROUTE": "loopback", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert cli("run", *files, "--jobs", 3, "--out", tmp_path / "out", env=env).returncode == 1

    assert [kinds(tmp_path / "out" / kind)[0] for kind in faults] == faults
    found = {finding["kind"] for kind in faults for finding in report(tmp_path / "out" / kind)["findings"]}
    assert "unexplained-loss" not in found
