"""Passwords stay out of sight, TLS is verified, and mistakes in options are named."""

import os
import ssl

import pytest
from clickhouse import PASSWORD
from tools.push.faulty_proxy import proxy
from harness import run, tally
from scripted import varied_session

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return varied_session(tmp_path_factory.mktemp("access") / "session", minutes=2)


@pytest.mark.parametrize("form", ["{}:{}", "{}:{}\n", "\ufeff {} : {} \r\n\r\n"])
def test_credentials_come_from_a_file(database, session, tmp_path, form):
    for user in "writer", "reader":
        (tmp_path / user).write_bytes(form.format(user, PASSWORD).encode())
    assert (
        "readonly" in database.push(session, "--credentials", tmp_path / "reader", status=1).stderr
    )
    database.push(session, "--credentials", tmp_path / "writer")
    select = ["--comm", "shop*", "--image", "libc*", "--inclusive"]
    assert database.rows("--credentials", tmp_path / "reader", *select) == database.rows(*select)


def test_a_password_is_in_no_message_url_or_log(database, session):
    for password, status in ("not-s3cret", 1), (PASSWORD, 0):
        environment = dict(os.environ, CLICKHOUSE_USER="writer", CLICKHOUSE_PASSWORD=password)
        with proxy(database.server) as front:
            said = database.push(session, url=front.url, env=environment, status=status).stderr
        assert ("Wrong password" in said) == bool(status)
        paths = "".join(request.path for request in front.requests)
        assert "s3cret" not in said + paths + (database.server.path / "log").read_text()


def test_tls_is_verified(database, session, tmp_path):
    def server_named(name):
        key, certificate = tmp_path / "key", tmp_path / "certificate"
        options = f"-x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName={name}"
        run("openssl", "req", *options.split(), "-keyout", key, "-out", certificate)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        return proxy(database.server, tls=context)

    trust = ["--ca-file", tmp_path / "certificate"]
    with server_named("DNS:another.invalid") as front:
        assert "certificate" in database.push(session, *trust, url=front.url, status=1).stderr
        assert not front.requests
    with server_named("IP:127.0.0.1") as front:
        assert "certificate" in database.push(session, url=front.url, status=1).stderr
        assert not front.requests
        database.push(session, *trust, url=front.url)
    assert database.holds(session)


@pytest.mark.parametrize("reply", [b"", b"<html>Welcome</html>"])
def test_a_server_that_is_not_clickhouse_is_an_error(database, session, reply):
    with proxy(database.server, lambda _, request: request.answer(200, reply)) as front:
        assert "is it ClickHouse" in database.push(session, url=front.url, status=1).stderr
        assert "is it ClickHouse" in database.fleet(url=front.url, status=1).stderr


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--to", "http://me:s3cret@127.0.0.1:{port}"], "--credentials"),
        (["--to", "http://127.0.0.1:{port}/?password=s3cret"], "--credentials"),
        (["--to", "127.0.0.1:{port}"], "http://"),
        (["--database", "a`; DROP"], "letters"),
        (["--cluster", "a'b"], "letters"),
        (["--label", "canary"], "KEY=VALUE"),
        (["--interval", "1m"], "--follow"),
    ],
)
def test_wrong_options_are_named(servers, session, options, cause):
    options = [option.format(port=servers[0].http_port) for option in options]
    where = [] if "--to" in options else ["--to", servers[0].url]
    said = tally("push", "-d", session, *where, *options, status=2).stderr
    assert cause in said and "s3cret" not in said
