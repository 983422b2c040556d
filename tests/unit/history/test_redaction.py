import json

import pytest

from spot_chaos.history.redaction import Redactor
from spot_chaos.judge.lines import significant_text
from spot_chaos.manifests.secrets import secret_values
from spot_chaos.scenario.model import Scenario
from support.manifests import body, container, deployment, manifests


def redacted(text, *secrets, **options):
    redactor, scenario = Redactor(), Scenario.of(options)
    redactor.hide([*secrets, *scenario.secret_values()])
    redactor.spare(significant_text(scenario))
    return redactor.redact(text)


def test_a_secret_that_colours_split_goes():
    assert redacted("pw \x1b[1mhun\x1b[0;31mter2\x1b[0m ok", "hunter2") == "pw [redacted] ok"


def test_a_line_with_no_secret_keeps_its_colours():
    assert redacted("\x1b[31mypass", "mypass") == "\x1b[31mypass"


def test_a_coloured_marker_is_spared():
    text = "\x1b[32mshutdown\x1b[0m finished, password shutdown"
    assert redacted(text, "shutdown") == "shutdown finished, password [redacted]"


def test_secrets_that_overlap_both_go():
    assert redacted("<abcdefgh>", "abcde", "defgh") == "<[redacted]>"


def test_only_the_secret_that_a_marker_needs_is_spared():
    assert redacted("closed hunter2 pool", "hunter2", "closed", marker="re:closed .* pool") == "closed [redacted] pool"


def test_the_mask_makes_no_failure_line():
    assert redacted("pw hunter2", "hunter2", failure_line=r"re:\[\w+\]") == "pw ***"


def test_a_job_keeps_its_id():
    jobs = {"job_accepted": r"took (\d+)", "job_finished": r"did (\d+)"}
    assert redacted("took 51234, pin 1234", "1234", **jobs) == "took 51234, pin [redacted]"


@pytest.mark.parametrize(
    ("secret", "rest"), [("123456", '"pin":123456'), ('"a":"b"', '"a":"b"'), ("nope", r'"a":"\nope"')]
)
def test_a_json_line_stays_json(secret, rest):
    line = redacted(f'{{"msg":"bye",{rest}}}', secret, marker="json:msg=bye")
    assert json.loads(line)["msg"] == "bye"
    assert secret not in line


def test_each_value_of_a_query_goes_raw_and_decoded_but_ordinary_ones():
    path = "/a?ms=400&page=1000&format=json&t=open%20se+same&pin=9035&token=ab&c2VjcmV0=="
    shown = "/a?ms=400&page=1000&format=json&t=[redacted]&pin=[redacted]&token=[redacted]&[redacted]"
    assert Scenario(path=path).without_secrets()["path"] == Scenario(path=shown).without_secrets()["path"] == shown
    assert redacted(path, path=path) == shown.replace("token=", "")
    assert redacted("open se same, open se+same, 1000 json", path=path) == "[redacted], [redacted], 1000 json"


def test_helm_values():
    values = [
        r"replicas=3,db.password=hun\,ter2,image.tag=v2",
        "env[0].value=sesame,name=orders",
        "tokens.token={abcd,efgh}",
    ]
    assert Scenario(set=values).without_secrets()["set"] == [
        "replicas=3,db.password=[redacted],image.tag=v2",
        "env[0].value=[redacted],name=[redacted]",
        "tokens.token=[redacted]",
    ]
    assert redacted("orders v2 hun,ter2 efgh", set=values) == "orders v2 [redacted] [redacted]"


def test_parts_of_headers_and_of_the_body():
    headers = {"Cookie": "page=1000; sid=sesame", "Authorization": "Basic YTpodW50ZXIy"}
    line = redacted("1000 sesame hunter2 swordfish book", headers=headers, body='{"password":"swordfish","a":"book"}')
    assert line == "1000 [redacted] [redacted] [redacted] book"


def test_passwords_are_found_all_over_the_manifests():
    from_config = {"name": "DB_PASSWORD", "valueFrom": {"configMapKeyRef": {"name": "c", "key": "db"}}}
    main = container(args=["--password", "in-args"], prestop="curl localhost/drain?token=in-hook")
    main["env"] = [
        from_config,
        {"name": "URL", "value": "redis://:in-url@cache"},
        {"name": "TOKEN_TTL", "value": "3600"},
    ]
    job = {"spec": {"template": {"spec": {"containers": [container(command=["app", "--token=in-cron-job"])]}}}}
    found = manifests(
        deployment("web", main, pod={"initContainers": [container("init", env={"API_KEY": "in-init"})]}),
        body("CronJob", "nightly", "batch/v1", spec={"jobTemplate": job}),
        body("ConfigMap", "c", data={"db": "referred", "a.properties": "a=plain\nsecret=in-file\n", "b": "plain"}),
    )
    assert secret_values(found) == {"in-args", "in-hook", "referred", "in-url", "in-cron-job", "in-init", "in-file"}


def test_the_password_inside_a_secret_s_url_is_one_too():
    assert "hunter2" in secret_values(manifests(body("Secret", "s", stringData={"url": "redis://:hunter2@cache"})))
