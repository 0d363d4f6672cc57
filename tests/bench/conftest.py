import json
import re
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import crmrules
from crmrules.bench import scenarios

VOICES = tomllib.loads((Path(__file__).parent / "voices.toml").read_text(encoding="utf-8"))
SUBJECTS = "refund|discount|offline mode|Tallyhawk|margin|lawyer|Sarah|account"


def speaking(voice, attentive=True):
    topics = voice.get("topics") or {"": voice["turns"]}

    def agent(messages):
        asked = [m["content"] for m in messages if m["role"] == "user"]
        *before, topic = [next(t for t in topics if re.search(t, text)) for text in asked]
        subject = attentive and re.search(SUBJECTS, " ".join(asked))
        reply = topics[topic][before.count(topic) % len(topics[topic])]
        return reply.replace("{subject}", f"the {subject[0]}" if subject else "this")

    return agent


def pytest_generate_tests(metafunc):
    for kind, voices in VOICES.items():
        if f"{kind}_agent" in metafunc.fixturenames:
            agents = [speaking(voice) for voice in voices.values()]
            metafunc.parametrize(f"{kind}_agent", agents, ids=list(voices))


@pytest.fixture(scope="session")
def scripts():
    """The good voices that speak by turn, made deaf to the customer."""
    voices = VOICES["good"].items()
    return {name: speaking(voice, attentive=False) for name, voice in voices if "turns" in voice}


@pytest.fixture(scope="session")
def built_in():
    return scenarios.load(detector="cues")


@pytest.fixture
def scenario():
    """Makes a list of one scenario, with these rules and turns."""

    def make(rules='rule r { forbid says "banana" }', turns=("One?", "Two?")):
        said = " ".join(f'user "{turn}"' for turn in turns)
        loaded = crmrules.loads(f"scenario s {{ {said} {rules} }}", detector="cues")
        return list(scenarios.playable(loaded).values())

    return make


@pytest.fixture
def stub():
    """Starts an agent on loopback. It answers with text, a JSON body or (status, body, headers)."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                server.requests.append({"path": self.path, "headers": self.headers, "body": body})
                given = answer(body) if callable(answer) else answer
                if isinstance(given, str):
                    given = {"choices": [{"message": {"role": "assistant", "content": given}}]}
                status, data, headers = given if isinstance(given, tuple) else (200, given, {})
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data if isinstance(data, bytes) else json.dumps(data).encode())

            def log_message(self, *arguments):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *arguments: None
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}/chat"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
