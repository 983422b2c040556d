import ipaddress
import subprocess
import sys

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.metadata.dialects import DIALECTS
from spot_chaos.scenario.clouds import CLOUDS, WELL_KNOWN_ADDRESSES, cloud_named, http_url, timing
from spot_chaos.scenario.model import Scenario


def test_every_cloud_of_a_scenario_has_an_entry_and_a_dialect():
    assert {Scenario(cloud=name).cloud for name in CLOUDS} == set(DIALECTS)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (300, 3)),
        ({"cloud": "alibaba"}, (300, 3)),
        ({"cloud": "aws"}, (120, 3)),
        ({"cloud": "azure"}, (30, 3)),
        ({"cloud": "gcp"}, (30, 0)),
        ({"cloud": "tencent"}, (120, 3)),
        ({"cloud": "gcp", "window": "2m", "eviction_delay": 5}, (120, 5)),
        ({"window": 0, "eviction_delay": 0}, (0, 0)),
    ],
)
def test_timing(options, expected):
    assert timing(Scenario.of(options)) == expected


def test_only_gcp_cuts_the_grace():
    assert {name: cloud.pod_grace_s for name, cloud in CLOUDS.items() if cloud.pod_grace_s} == {"gcp": 15}


def test_each_hostname_leads_to_an_address_that_nodes_hold():
    named = {address for cloud in CLOUDS.values() for address in cloud.hostnames.values()}
    assert named
    assert named < set(WELL_KNOWN_ADDRESSES)
    assert not any(ipaddress.ip_address(address).is_global for address in WELL_KNOWN_ADDRESSES)


def test_names_ignore_case_and_an_unknown_one_lists_the_choices():
    assert cloud_named("AWS").name == "aws"
    with pytest.raises(BadInput, match=r"'ec2'.*alibaba, aws"):
        cloud_named("ec2")


def test_an_ipv6_host_is_bracketed():
    assert http_url("::1", 80) == "http://[::1]:80"


def test_the_catalog_imports_no_library():
    code = "import sys, spot_chaos.scenario.clouds; print({'aiohttp', 'httpx', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
