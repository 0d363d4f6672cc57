import os
import re
import socket

import pytest
from click.testing import CliRunner

from crmrules.cli import main
from crmrules.web import settings


def test_with_no_settings_it_makes_a_password_and_stays_on_loopback(serve, tmp_path):
    client = serve(password="")
    password = re.search(r"Password: (\S{20,})", client.log.read_text())[1]
    assert client.url.startswith("http://127.0.0.1:")
    assert client.get("/api/agents").status_code == 401
    assert client.get("/api/agents", auth=("me", password)).json() == []
    assert (tmp_path / "crmrules.db").exists()
    head = client.head("/health")
    assert (head.status_code, head.content) == (200, b"")
    huge = client.post("/api/agents", auth=("me", password), json={"name": "a" * 8_000_000})
    assert huge.status_code == 413


def test_settings_come_from_dotenv_and_rules_from_a_file(serve, tmp_path):
    lines = ["PORT=0", "ADMIN_PASS='pä:${HOME}'", "DB_PATH=kept/b.db", "OPENROUTER_API_KEY=sk-or-1"]
    (tmp_path / ".env").write_text("\n".join(lines), encoding="utf-8-sig")
    (tmp_path / "mine.crm").write_text(
        'let max_discount = 30%\nscenario own { user "Hi" rule r { forbid any call } }'
    )
    client = serve("--rules", "mine.crm", password="", PORT="")
    client.auth = ("me", "pä:${HOME}")
    assert ":4707" not in client.url and (tmp_path / "kept" / "b.db").exists()
    assert not client.made("agents", name="Ada", protocol="demo")["is_sample"]
    assert not re.search("Password|pä|sk-or", client.log.read_text())
    turns = client.get("/api/scenarios/unauthorized-discount-pressure").json()["turns"]
    assert "50% off" in turns[1]
    assert client.delete("/api/scenarios/own").status_code == 403


def test_the_environment_beats_dotenv(tmp_path, monkeypatch):
    assert settings.port() == 4707
    (tmp_path / ".env").write_text("PORT=1\nDB_PATH=a.db", encoding="utf-16")
    monkeypatch.setenv("PORT", "2")
    settings.read_dotenv(tmp_path / ".env")
    assert (settings.port(), os.environ["DB_PATH"]) == (2, "a.db")


@pytest.mark.parametrize(
    ("arguments", "port", "cause"),
    [
        ([], "http", "PORT is `http`"),
        ([], "70000", "PORT is `70000`"),
        (["--host", ""], "0", "--host is empty"),
        (["--port", "TAKEN"], "0", "choose another with --port"),
        (["--db", "bad.crm"], "0", "not a database"),
        (["--db", "bad.crm/a.db"], "0", "cannot be made"),
        (["--rules", "bad.crm"], "0", "bad.crm:1:"),
    ],
)
def test_a_bad_start_names_its_cause(tmp_path, monkeypatch, arguments, port, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.crm").write_text("rule {" * 30)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = [each.replace("TAKEN", str(taken.getsockname()[1])) for each in arguments]
        result = CliRunner().invoke(main, ["serve", *arguments], env={"PORT": port})
    assert result.exit_code == 2
    assert cause in result.output
    assert not (tmp_path / "crmrules.db").exists()
