import pytest

from spot_chaos.judge.kinds import KINDS
from spot_chaos.judge.runtimes import identify, known_runtimes

SPRING = "INFO 1 --- [main] o.s.boot.tomcat.TomcatWebServer : Tomcat started on port 8080 (http) with context path '/'"
QUARKUS = "INFO  [io.quarkus] (main) quarkus 1 on JVM (powered by Quarkus 3.30.0) started in 1.2s."
FASTIFY = '{"level":30,"time":1,"pid":1,"hostname":"a","msg":"Server listening at http://127.0.0.1:8080"}'


@pytest.mark.parametrize(
    ("programs", "lines", "server", "name"),
    [
        (["java"], [SPRING], "", "Spring Boot"),
        ([], [SPRING], "", "Spring Boot"),
        (["application"], [QUARKUS], "", "Quarkus"),
        (["sh", "java"], ["listening"], "", "JVM"),
        (["billing", "go"], [], "", "Go"),
        (["caddy", "go"], [], "Caddy", "Caddy"),
        (["MainThread"], [], "", "Node.js"),
        (["node-MainThread"], [FASTIFY], "", "Fastify"),
        (["npm start", "sh", "node"], [], "", "Node.js"),
        (["gunicorn: maste", "gunicorn: worke"], ["Started server process [7]"], "uvicorn", "gunicorn"),
        (["python3.15"], [], "uvicorn", "uvicorn"),
        (["python3"], [], "BaseHTTP/0.6 Python/3.15.0", "Python"),
        (["bundle"], ["Puma starting in single mode..."], "", "Puma"),
        (["supervisord", "nginx", "php-fpm8.4"], [], "nginx", "php-fpm"),
        (["nginx", "nginx"], [], "nginx", "nginx"),
        (["Orders.Api"], [], "Kestrel", ".NET"),
        pytest.param(["vault-env", "java", "go"], [], "", "JVM", id="a wrapper written in Go"),
        pytest.param(["proxy", "go"], [SPRING], "gunicorn", "Go", id="another's line and header"),
        pytest.param(["node"], [], "nginx/1.26", "Node.js", id="behind a proxy"),
    ],
)
def test_the_most_specific_runtime_is_named(programs, lines, server, name):
    assert identify(programs, lines, server).name == name


@pytest.mark.parametrize(
    ("programs", "server"), [([], ""), (["orders"], "nginx"), (["node_exporter", "javac", "gopher"], "envoy")]
)
def test_an_unknown_runtime_is_not_guessed(programs, server):
    assert identify(programs, ["listening on 8080"], server) is None


def test_a_runtime_gives_only_its_own_fixes():
    go = identify(["go"], [], "")
    assert "server.Shutdown" in go.fix("no-drain")
    assert go.fix("eviction-blocked") is None


def test_the_table_puts_each_server_before_its_language():
    names = [runtime.name for runtime in known_runtimes()]
    for place, runtime in enumerate(known_runtimes()):
        assert runtime.language is None or runtime.language in names[place + 1 :]


def test_each_fix_is_for_a_real_kind():
    assert {kind for runtime in known_runtimes() for kind in runtime.fixes} <= set(KINDS)
