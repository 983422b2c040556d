"""The workflow's test needs actionlint on PATH."""

import json
import runpy
from importlib.metadata import PathDistribution
from pathlib import Path
from unittest.mock import create_autospec

import pytest
import yaml

from spot_chaos._util import shell
from spot_chaos.drill.plan import Plan
from spot_chaos.fixtures import App, DrillResult, Spot
from spot_chaos.scenario.file import read_scenarios
from spot_chaos.starter import files as starter
from spot_chaos.starter.files import TEST_FILE, WORKFLOW_FILE
from support.manifests import WEB_YAML, container, deployment, pdb, service, spot_chaos, write

SCENARIO_FILE = Path("spot-chaos.toml")


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_the_test():
    spot = create_autospec(Spot, instance=True)
    spot.deploy.return_value = create_autospec(App, instance=True)
    spot.reclaim.return_value = create_autospec(DrillResult, instance=True)
    runpy.run_path(str(TEST_FILE.absolute()))["test_survives_a_reclaim"](spot)
    return spot


def test_it_finds_the_usual_folder_and_writes_a_drill_and_a_test_of_it():
    write("k8s", {"web.yaml": WEB_YAML})
    result = spot_chaos("init", "--path", "/orders")
    assert (result.exit_code, result.stdout.count("Wrote ")) == (0, 3)
    [scenario] = read_scenarios(SCENARIO_FILE)
    assert (scenario.manifests, scenario.path) == ((Path("k8s"),), "/orders")
    spot = run_the_test()
    spot.deploy.assert_called_once_with(Path.cwd() / "k8s")
    spot.deploy.return_value.load.assert_called_once_with(path="/orders")
    spot.reclaim.return_value.assert_drained.assert_called_once_with()


def test_the_commented_options_are_valid(monkeypatch):
    spot_chaos("init", write("k8s", {"web.yaml": WEB_YAML}))
    monkeypatch.setenv("TOKEN", "t")
    lines = SCENARIO_FILE.read_text().splitlines()
    SCENARIO_FILE.write_text("\n".join(line.removeprefix("# ") for line in lines if " = " in line or "[[" in line))
    [scenario] = read_scenarios(SCENARIO_FILE)
    assert (scenario.name, scenario.cloud, scenario.headers) == ("busy", "aws", {"Authorization": "Bearer t"})


def test_choices_and_odd_paths_reach_both_files():
    folder = write('a "b" \\ {c} 😀\n', {"all.json": [deployment(), deployment("jobs", container(ports=[]))]})
    assert spot_chaos("init", folder.absolute(), "--workload", "jobs").exit_code == 0
    [scenario] = read_scenarios(SCENARIO_FILE)
    assert (scenario.manifests, scenario.workload, scenario.no_load) == ((folder,), "jobs", True)
    run_the_test().deploy.assert_called_once_with(folder.absolute(), workload="jobs", no_load=True)


def test_a_chart_keeps_its_values():
    write("chart", {"Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0", "templates/web.yaml": WEB_YAML})
    write(".", {"prod.yaml": "a: 1"})
    spot_chaos("init", "--values", "prod.yaml")
    assert read_scenarios(SCENARIO_FILE)[0].values == (Path("prod.yaml"),)
    run_the_test().deploy.assert_called_once_with(Path.cwd() / "chart", values=[Path.cwd() / "prod.yaml"])


def test_settings_exclusions_and_replicas_reach_both_files():
    write("chart", {"Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0", "templates/web.yaml": WEB_YAML})
    spot_chaos("init", "--set", 'a="b"', "--exclude", "old", "--replicas", 3)
    [scenario] = read_scenarios(SCENARIO_FILE)
    assert (scenario.set, scenario.exclude, scenario.replicas) == (('a="b"',), ("old",), 3)
    run_the_test().deploy.assert_called_once_with(Path.cwd() / "chart", set=['a="b"'], exclude=["old"], replicas=3)


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (["k8s-specifications/web.yaml", "k8s/README.md"], ["k8s-specifications"]),
        (["src/main/kube/app/web.yaml", "src/main/kube/net/service.yaml"], ["src/main/kube"]),
        (["service.yaml", "web.yaml"], ["service.yaml", "web.yaml"]),
        ([".deploy/web.yaml"], [".deploy"]),
        (["ops/web.yaml", "examples/web.yaml", "monitoring/service.yaml"], ["ops"]),
    ],
)
def test_manifests_are_found_by_their_content(files, found):
    write(".", {name: service() if "service" in name else WEB_YAML for name in files})
    assert spot_chaos("init").exit_code == 0
    assert read_scenarios(SCENARIO_FILE)[0].manifests == tuple(map(Path, found))


def test_what_is_broken_and_has_no_bearing_is_excluded_so_that_the_drill_can_start():
    write("k8s", {"web.yaml": WEB_YAML, "job[1].yaml": "apiVersion: batch/v1\nkind: Job\nspec: {{ .spec }}"})
    assert "excluded from the drill: k8s/job[1].yaml:3" in spot_chaos("init").stderr
    assert Plan.of(read_scenarios(SCENARIO_FILE)[0]).workload.name == "web"


def test_it_never_overwrites():
    write(".", {"k8s/web.yaml": WEB_YAML, SCENARIO_FILE: "mine", "tests/keep": ""})
    TEST_FILE.symlink_to("elsewhere.py")
    assert spot_chaos("init").stdout.count("Kept ") == 2
    assert (SCENARIO_FILE.read_text(), TEST_FILE.exists(), WORKFLOW_FILE.exists()) == ("mine", False, True)


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, [], "name your manifests"),
        ({"a/web.yaml": WEB_YAML, "b/web.yaml": WEB_YAML}, [], "there are manifests in a, b: name yours"),
        ({"a/web.yaml": WEB_YAML, "a/pdb.yaml": pdb(minAvailible=1)}, [], "write 'minAvailable'"),
        ({}, ["-"], "standard input"),
        ({"k8s/a.json": [deployment(), deployment("api")]}, [], "choose with --workload"),
    ],
)
def test_it_writes_nothing_that_could_not_run(files, arguments, message):
    write(".", files)
    result = spot_chaos("init", *arguments)
    assert (result.exit_code, SCENARIO_FILE.exists()) == (2, False)
    assert message in result.stderr


def test_a_file_in_the_way_is_named():
    write(".", {"k8s/web.yaml": WEB_YAML, "tests": "a file"})
    assert "cannot write tests/test_spot_chaos.py" in spot_chaos("init").stderr


def from_git(url, **more):
    return {"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc123"}, **more}


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (None, ""),
        ({"url": "file:///src/x", "dir_info": {"editable": True}}, ""),
        (from_git("file:///src/x"), ""),
        (from_git("https://me:token@git.example/x.git"), "pytest-spot-chaos @ git+https://git.example/x.git@abc123"),
        (
            from_git("ssh://git@git.example/x", subdirectory="y"),
            "pytest-spot-chaos @ git+ssh://git@git.example/x@abc123#subdirectory=y",
        ),
    ],
)
def test_the_workflow_installs_from_where_this_copy_came_and_passes_actionlint(monkeypatch, origin, source):
    installed = write("dist-info", {"direct_url.json": json.dumps(origin)} if origin else {})
    monkeypatch.setattr(starter, "distribution", lambda name: PathDistribution(installed))
    printed = spot_chaos("init", write("k8s", {"web.yaml": WEB_YAML})).stdout
    text = WORKFLOW_FILE.read_text()
    workflow = yaml.load(text, yaml.BaseLoader)
    assert list(workflow["on"]) == ["pull_request", "merge_group"]
    assert [step["env"]["SOURCE"] for step in workflow["jobs"]["drill"]["steps"] if "env" in step] == [source]
    assert text.count("FILL IN") == printed.count("FILL IN") == (not source)
    assert shell.run("actionlint", WORKFLOW_FILE) == ""
