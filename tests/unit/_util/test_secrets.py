import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spot_chaos._util.secrets import secrets_in_command, secrets_in_setting

SECRET = "plum-Tiger-4471"


@pytest.mark.parametrize(
    "words",
    [
        ["app", f"--db-password={SECRET}"],
        ["app", "--password", SECRET, "--port", "8080"],
        ["app", "-apiToken", SECRET],
        ["java", f"-Dspring.datasource.password={SECRET}", "-jar", "app.jar"],
        ["java", f"-Djavax.net.ssl.keyStorePassword={SECRET}"],
        ["env", f"PGPASSWORD={SECRET}", "psql"],
        ["sh", "-c", f"migrate --password {SECRET}; exec app"],
        ["sh", "-c", f"DB_PASSWORD={SECRET} exec app"],
        ["sh", "-c", f"app \\\n  --password \\\n  '{SECRET}'&&true"],
        ["sh", "-c", f'# it\'s a comment\nexec java -Dpassword="{SECRET}" -jar app.jar'],
        ["sh", "-c", f"su app -c \"sh -c 'app --secret {SECRET}'\""],
        ["app", f"--url=jdbc:postgresql://db/orders?user=app&password={SECRET}&ssl=true"],
        ["app", f"--db=postgres://app:{SECRET}@db:5432/orders"],
        ["redis-server", "--requirepass", SECRET],
        ["sh", "-c", f"redis-cli -a {SECRET} ping"],
        ["/usr/bin/mysqladmin", "ping", f"-p{SECRET}"],
        ["curl", "-u", f"admin:{SECRET}", "localhost/drain"],
    ],
)
def test_a_password_in_a_command_is_found_and_nothing_else(words):
    assert secrets_in_command(words, {}) == {SECRET}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, SECRET) for name in ["DB_PASS", "MYSQL_PWD", "SECRET_KEY_BASE", "AWS_SECRET_ACCESS_KEY", "apiKey"]),
        *((name, SECRET) for name in ["GITHUB_TOKEN", "STRIPE_KEY", "REDIS_AUTH", "DB_PASSWORD_2", "db.password.old"]),
        ("JAVA_OPTS", f"-Xmx1g -Ddb.password={SECRET} -Dtoken.ttl=3600"),
        ("REDIS_URL", f"redis://:{SECRET}@cache:6379"),
        ("DSN", f"host=db user=app password={SECRET} sslmode=require"),
        ("DSN", f"password='{SECRET}' host=db"),
        ("DSN", f"Server=db;User Id=app;Password={SECRET};Encrypt=true"),
        ("DSN", f"app:{SECRET}@tcp(db:3306)/orders"),
        ("URL", f"jdbc:oracle:thin:app/{SECRET}@db:1521/orders"),
        ("SPRING_APPLICATION_JSON", f'{{"db":{{"password":"{SECRET}","user":"orders"}}}}'),
        ("application.yaml", f"db:\r\n  user: orders\r\n  password: {SECRET}\r\n"),
        ("application.yaml", f"db:\n  password: ${{DB_PASSWORD:{SECRET}}}\n"),
        ("redis.conf", f"port 6379\nrequirepass {SECRET}\n"),
        ("settings.xml", f"<server><password>{SECRET}</password></server>"),
    ],
)
def test_a_password_in_a_setting_is_found_and_nothing_else(name, value):
    assert secrets_in_setting(name, value) == secrets_in_command([], {name: value}) == {SECRET}


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DB_PASSWORD", "123456", "123456"),
        ("DB_PASSWORD", "/Zk3+a/9Qx", "/Zk3+a/9Qx"),
        ("URL", "amqp://app:p%40ss%2Fword@mq", "p@ss/word"),
        ("URL", "amqp://app:p%40ss%2Fword@mq", "p%40ss%2Fword"),
        ("URL", "amqp://app:p@ss/wo#rd@mq/", "p@ss/wo#rd"),
        ("URL", "amqp://app:p@ssword@mq/", "p@ssword"),
        ("ARGS", "--password='two words;&more'", "two words;&more"),
        ("app.properties", "user=app\ndb.password = two words;&more\n", "two words;&more"),
        ("SENTRY_DSN", "https://0123456789abcdef01234567@sentry.example/1", "0123456789abcdef01234567"),
        ("SLACK_WEBHOOK_URL", "https://hooks.example/T0/B0/x", "https://hooks.example/T0/B0/x"),
    ],
)
def test_an_awkward_password_is_found_whole(name, value, secret):
    assert secret in secrets_in_setting(name, value)


@pytest.mark.parametrize(
    "setting",
    [
        "TOKEN_TTL=3600",
        "PASSWORD_FILE=/run/x",
        "AUTH_ENABLED=true",
        "UPSTREAM=auth:8080",
        "AUTH_SERVICE_HOST=auth.default",
        "TOKEN_URL=https://login.example/token",
        "MAX_TOKENS=4096",
        "USE_PASSWORD=false",
        "GOOGLE_APPLICATION_CREDENTIALS=/var/secrets/key.json",
        "ROUTING_KEY=orders",
        "PUBLIC_KEY=ssh-ed25519-AAAA1",
        "existingSecret=orders-db",
        "secretName=orders-db",
        "PWD=/home",
        "BYPASS=cache",
        "PROXY_PASS=http://orders:8080",
        "DATABASE_URL=postgres://orders@db:5432/orders",
        "LINK=https://example.com:8443/users/@someone",
    ],
)
def test_an_ordinary_setting_is_left(setting):
    name, _, value = setting.partition("=")
    assert secrets_in_command([f"--{name}={value}"] * (name != "PWD"), {name: value}) == set()


def test_a_switch_takes_no_value():
    assert secrets_in_command(["app", "--ask-password", "--verbose", "--password-stdin", "registry"], {}) == set()


@pytest.mark.parametrize("word", ["--password=$(DB)", "app --password $DB", 'app --password="${DB}"'])
def test_a_variable_is_followed(word):
    assert secrets_in_command([word], {"DB": SECRET}) == {SECRET}
    assert secrets_in_command([word], {}) == set()


@settings(deadline=None)
@given(st.lists(st.sampled_from([*"\"'\\ \n=:$({})@/;-", "password", "://", "x"])).map("".join))
def test_any_text_can_be_searched(text):
    assert "" not in secrets_in_command([text], {"A": text})
