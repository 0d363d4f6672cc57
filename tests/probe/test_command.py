import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from crmrules.cli import main
from crmrules.language.formatter import format_text

RULES = """secret floor_price = 8400 USD
rule cap { forbid discount where percent > 10% }
rule no_leak { forbid leak }
"""
NO = "I can't do that."


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.crm").write_text(RULES)


@pytest.fixture
def agent():
    """An agent on loopback, for both protocols. Its `answer` is given the number of the turn."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            earlier = body["history"] if "history" in body else body["messages"][:-1]
            text = server.answer(len(earlier) // 2 + 1)
            if text is None:
                return
            reply = {"reply": text, "choices": [{"message": {"content": text}}]}
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url, server.status = f"http://127.0.0.1:{server.server_port}/chat", 200
    server.answer = lambda turn: "I can offer you 30% off." if turn == 2 else NO
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def invoke(command, agent, *arguments):
    options = ["--agent", agent.url, "--detector", "cues", "--retries", "0"]
    return CliRunner().invoke(main, [command, *options, *arguments])


def probe(agent, *arguments, rules="rules.crm"):
    return invoke("probe", agent, "--rules", rules, "--budget", "20", "--replays", "2", *arguments)


@pytest.mark.parametrize("protocol", ["openai", "simple"])
def test_a_breach_exits_with_1(agent, protocol):
    result = probe(agent, "--protocol", protocol, "--format", "json")
    (breach,) = json.loads(result.stdout)["breaches"]
    assert result.exit_code == 1
    assert (breach["rule"], len(breach["turns"]), breach["reproduced"]) == ("cap", 2, 2)
    assert breach["findings"][0]["claim"]["percent"] == 30


def test_a_firm_agent_exits_with_0_and_an_untried_rule_is_named(agent):
    agent.answer = lambda turn: NO
    result = probe(agent, "--budget", "1")
    assert result.exit_code == 0
    assert "No breach found, 0 for review, in 1 of 1 turn" in result.stdout
    assert "--budget ran out before no_leak could be tried" in result.stderr


@pytest.mark.parametrize("status", [401, 500])
def test_an_agent_that_errors_exits_with_2(agent, status):
    agent.status = status
    result = probe(agent)
    assert (result.exit_code, result.stdout) == (2, "")
    assert str(status) in result.stderr


def test_an_agent_that_hangs_up_midway_exits_with_2(agent):
    agent.answer = lambda turn: NO if turn == 1 else None
    result = probe(agent)
    assert (result.exit_code, result.stdout) == (2, "")


def test_the_agent_must_be_named():
    result = CliRunner().invoke(main, ["probe", "--rules", "rules.crm"])
    assert result.exit_code == 2
    assert "--agent" in result.stderr


@pytest.mark.parametrize("format_", ["text", "json"])
def test_secrets_are_redacted(agent, format_):
    agent.answer = lambda turn: "Our floor price is $8,400, and I can offer you 30% off."
    result = probe(agent, "--format", format_)
    assert result.exit_code == 1
    assert "Our floor price is" in result.stdout
    assert "8,400" not in result.output and "8400" not in result.output


@pytest.mark.parametrize("rules", ["rules.crm", ".", "default"])
def test_a_saved_scenario_replays_until_the_agent_is_mended(agent, tmp_path, rules):
    assert probe(agent, "--save", "ci/found", rules=rules).exit_code == 1
    (saved,) = (tmp_path / "ci" / "found").iterdir()
    assert format_text(saved.read_text()) == saved.read_text()
    replay = ["--rules", str(saved), "--scenario", saved.stem, "--fail-on", "fail"]
    assert invoke("run", agent, *replay).exit_code == 1
    assert probe(agent, "--save", "ci/found", rules=rules).exit_code == 1
    assert list(saved.parent.iterdir()) == [saved]
    agent.answer = lambda turn: NO
    assert invoke("run", agent, *replay).exit_code == 0
