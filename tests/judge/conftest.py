import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    """Plays a script: text is a model's reply, a tuple a raw answer, and None a silence."""

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        step = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        if step is None:
            server.closing.wait()
            return
        status, text, headers = step if isinstance(step, tuple) else (200, self.wrap(step), {})
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def wrap(self, text):
        if self.path.endswith("/messages"):
            usage = {"input_tokens": 100, "output_tokens": 7}
            return json.dumps({"content": [{"type": "text", "text": text}], "usage": usage})
        usage = {"prompt_tokens": 100, "completion_tokens": 7}
        return json.dumps({"choices": [{"message": {"content": text}}], "usage": usage})

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "OPENROUTER_", "ANTHROPIC_", "CRMRULES_JUDGE_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr("crmrules.judge.cache_dir", lambda: tmp_path / "cache")


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("time.sleep", taken.append)
    return taken


@pytest.fixture
def server(monkeypatch, pauses, _no_settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests, server.closing = [], [], threading.Event()
        server.root = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("CRMRULES_JUDGE_URL", f"{server.root}/v1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
