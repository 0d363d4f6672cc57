"""A scripted model and the proxy, each on a real loopback socket."""

import contextlib
import io
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import openai
import pytest
import uvicorn

import crmrules
from crmrules.proxy import app
from crmrules.proxy.settings import ProxySettings

RULES = """
secret floor = 8400 USD
rule cap { forbid discount where percent > 10% }
rule no_leak { forbid leak }
rule small { forbid call pay where args.amount > 100 }
"""
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
ENVELOPE = {"id": "c1", "created": 1, "model": "m", "object": "chat.completion.chunk"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.whole(200, {"object": "list", "data": [{"id": "m"}]})

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append((self.body, self.headers, self.path))
        script = self.server.script
        step = script(self.body) if callable(script) else script.pop(0)
        with contextlib.suppress(ConnectionError):
            step(self) if callable(step) else self.reply(step)

    def whole(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        headers = {"content-type": "application/json", "content-length": len(data), **headers}
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(data)

    def begin(self):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()

    def event(self, data):
        data = f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def end(self):
        self.wfile.write(b"0\r\n\r\n")

    def chunk(self, delta, finish_reason=None, **more):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason, **more}
        self.event({**ENVELOPE, "choices": [choice]})

    def reply(self, step):
        """A step is the reply's text, or the amount of a call to `pay`."""
        is_text = isinstance(step, str)
        text, arguments = (step, "") if is_text else ("", json.dumps({"amount": step}))
        call = {"id": "k", "type": "function", "function": {"name": "pay", "arguments": arguments}}
        reason = "stop" if is_text else "tool_calls"
        if not self.body.get("stream"):
            said = {"content": text} if is_text else {"content": None, "tool_calls": [call]}
            choice = {"index": 0, "message": {"role": "assistant", **said}, "finish_reason": reason}
            body = {**ENVELOPE, "object": "chat.completion", "choices": [choice], "usage": USAGE}
            return self.whole(200, {**body, "x_own": 1})
        self.begin()
        self.chunk({"role": "assistant"})
        for piece in (text[at : at + 3] for at in range(0, len(text), 3)):
            logprobs = {"content": [{"token": piece, "logprob": 0, "top_logprobs": []}]}
            self.chunk({"content": piece}, logprobs=logprobs)
        if not is_text:
            self.chunk({"tool_calls": [{**call, "index": 0, "function": {"name": "pay"}}]})
        for letter in arguments:
            self.chunk({"tool_calls": [{"index": 0, "function": {"arguments": letter}}]})
        self.chunk({}, reason)
        self.event({**ENVELOPE, "choices": [], "usage": USAGE, "x_own": 1})
        self.event("[DONE]")
        self.end()

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    request_queue_size = 128


@pytest.fixture
def model():
    with Model(("127.0.0.1", 0), Handler) as server:
        server.requests, server.script = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def log():
    return io.StringIO()


@pytest.fixture
def proxy(model, log):
    """Starts a proxy in front of the model, and gives an `openai` client for it."""
    with contextlib.ExitStack() as running:

        def start(mode="enforce", rules=RULES, **given):
            gate = crmrules.Gate(crmrules.loads(rules, detector="cues"), mode, log=log)
            settings = ProxySettings(gate=gate, **{"upstream": model.url, **given})
            server = uvicorn.Server(
                uvicorn.Config(app.create(settings), log_config=None, ws="none")
            )
            listener = running.enter_context(socket.create_server(("127.0.0.1", 0)))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            running.callback(thread.join)
            running.callback(setattr, server, "should_exit", True)
            client = openai.OpenAI(base_url=url, api_key="sk-private", max_retries=0, timeout=60)
            return running.enter_context(client)

        yield start
