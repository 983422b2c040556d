import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from spot_chaos import BadInput, Inconclusive
from spot_chaos.cli import main
from spot_chaos.judge.result import CloudFit
from spot_chaos.report.console import as_text, tabulated
from spot_chaos.report.folder import prepare, publish
from spot_chaos.report.index import write_index
from spot_chaos.report.index_entry import IndexEntry, Skipped, index_table
from spot_chaos.report.overview import present
from spot_chaos.scenario.clouds import CLOUDS
from support.histories import healthy
from support.results import HOSTILE, drained_pod, failing, hostile, inconclusive, passing


@pytest.fixture
def fleet(tmp_path):
    outcomes = {
        "roomy": passing(outage_s=0.0, not_checked=["bodies"]),
        "tight": passing(outage_s=0.0, pods=[drained_pod(margin_s=2.0)]),
        "starved": inconclusive(),
        "no-image": BadInput("there is no image web:1\nBuild it."),
        "lossy": failing(outage_s=4.0),
    }
    drills = [IndexEntry(name, outcome, tmp_path / name) for name, outcome in outcomes.items()]
    return [IndexEntry("db", Skipped("a stock database")), *drills]


def drills(folder):
    return json.loads((folder / "index.json").read_text())["drills"]


def elements(path):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(path.read_text())
    return found


def test_the_table_is_worst_first(fleet):
    assert [" ".join(line.split()) for line in as_text(tabulated(index_table(fleet))).splitlines()] == [
        "6 drills: 1 fail, 1 bad-input, 1 inconclusive, 2 pass, 1 skipped",
        "drill verdict cause fits lost outage to spare",
        "lossy fail drain-gave-up - 92 4 s 22.5 s",
        "no-image bad-input there is no image web:1 - - - -",
        "starved inconclusive harness-trouble - - - -",
        "tight pass - aws 0 0 s 2 s",
        "roomy pass - aws 0 0 s 22.5 s",
        "db skipped a stock database - - - -",
    ]


@pytest.mark.parametrize(("misfits", "words"), [((), "all"), (("gcp", "azure"), "all but azure, gcp"), (CLOUDS, "-")])
def test_the_clouds_that_fit(misfits, words):
    clouds = [CloudFit(cloud=name, window_s=30, fits=name not in misfits) for name in CLOUDS]
    assert IndexEntry("web", passing(clouds=clouds)).fits == words


def test_the_three_files(tmp_path, fleet):
    page = write_index(tmp_path, fleet)
    lossy, refused, _, _, roomy, skipped = drills(tmp_path)
    assert {"name": "lossy", "verdict": "fail", "folder": "lossy", "lost": 92, "outage_s": 4}.items() <= lossy.items()
    assert (refused["verdict"], refused["message"]) == ("bad-input", "there is no image web:1\nBuild it.")
    assert (roomy["clouds"], roomy["not_checked"], skipped["folder"]) == (["aws"], ["bodies"], None)

    [suite] = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert [suite.get(total) for total in ("tests", "failures", "errors", "skipped")] == ["6", "1", "2", "1"]
    assert [case.get("name") for case in suite] == [drill["name"] for drill in drills(tmp_path)]

    links = [attributes["href"] for tag, attributes in elements(page) if tag == "a"]
    assert links == [f"./{name}/report.html" for name in ("lossy", "starved", "tight", "roomy")]


def test_a_skipped_drill_fails_nothing_but_is_no_pass_by_itself(tmp_path, fleet):
    assert (present(tmp_path, fleet[:2]), present(tmp_path, fleet[:1])) == (0, 3)


@pytest.mark.parametrize("name", ["script", "closing-tags", "cdata", "controls", "command-on-a-new-line", "long"])
def test_hostile_text_stays_text(tmp_path, capsys, name):
    def entries(text):
        return [IndexEntry(text, outcome, tmp_path / "a") for outcome in (hostile(text), BadInput(text), Skipped(text))]

    plain = elements(write_index(tmp_path, entries("plain")))
    present(tmp_path, entries(HOSTILE[name]))
    assert elements(tmp_path / "index.html") == plain
    assert len(ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase")) == 3
    printed = "".join(capsys.readouterr())
    assert "\x1b" not in printed
    assert not any(line.lstrip().startswith("::") for line in printed.splitlines())


def test_a_link_in_place_of_the_index_is_not_followed(tmp_path, fleet):
    (tmp_path / "index.html").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(BadInput, match="will not replace"):
        write_index(tmp_path, fleet)
    assert [path.name for path in tmp_path.iterdir()] == ["index.html"]


def test_report_remembers_the_drills_that_left_no_result(tmp_path):
    healthy(name="web").write(prepare(tmp_path / "web"))
    prepare(tmp_path / "refused").write_bytes(healthy().encoded().splitlines(keepends=True)[0])
    entries = [
        IndexEntry("web", publish(tmp_path / "web"), tmp_path / "web"),
        IndexEntry("refused", BadInput("no image"), tmp_path / "refused"),
        IndexEntry("crashed", Inconclusive("no disk"), tmp_path / "crashed"),
        IndexEntry("db", Skipped("a stock database")),
    ]
    write_index(tmp_path, entries)
    written = drills(tmp_path)
    assert CliRunner().invoke(main, ["report", str(tmp_path)]).exit_code == 2
    assert drills(tmp_path) == written


def test_a_file_that_is_no_history_does_not_stop_the_other_reports(tmp_path):
    healthy().write(prepare(tmp_path / "b"))
    prepare(tmp_path / "a").write_text("nonsense")
    assert CliRunner().invoke(main, ["report", str(tmp_path)]).exit_code == 2
    assert [(drill["folder"], drill["verdict"]) for drill in drills(tmp_path)] == [("a", "bad-input"), ("b", "pass")]
    healthy().write(tmp_path / "a/history.jsonl")
    assert CliRunner().invoke(main, ["report", str(tmp_path)]).exit_code == 0
