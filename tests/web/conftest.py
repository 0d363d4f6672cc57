import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from fastapi.testclient import TestClient

from crmrules.web import BASE, app
from crmrules.web.settings import Settings

PASSWORD = "open sesame"
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
PATIENCE_MS = 120_000
SETTINGS = ("PORT", "ADMIN_PASS", "DB_PATH", "OPENROUTER_API_KEY")


def until(condition):
    """The condition's first true value. The limit only stops a hang."""
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Shortcuts:
    def made(self, path, **body):
        response = self.post(f"/api/{path}", json=body)
        assert response.status_code == 201, response.text
        return response.json()

    def agent(self, **fields):
        return self.made("agents", **{"name": "Ada"} | fields)["id"]

    def scenario(self, name="fruit", turns=("One?", "Two?")):
        """A scenario that needs no detector, and fails an agent that says `banana`."""
        rule = 'rule no_banana { forbid says "banana" }'
        return self.made("scenarios", name=name, turns=turns, ruleset=rule)["id"]

    def start(self, agent, *scenarios, **fields):
        return self.made("runs", agent_id=agent, scenario_ids=scenarios, **fields)["id"]

    def run(self, id):
        return self.get(f"/api/runs/{id}").raise_for_status().json()

    def ended(self, id):
        until(lambda: self.run(id)["status"] not in ("pending", "running"))
        return self.run(id)

    def play(self, agent, *scenarios, **fields):
        return self.ended(self.start(agent, *scenarios, **fields))


class InProcess(Shortcuts, TestClient):
    pass


class OverHttp(Shortcuts, httpx.Client):
    pass


@pytest.fixture(name="until")
def until_fixture():
    return until


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in SETTINGS:
        monkeypatch.setenv(name, "")


@pytest.fixture(scope="session", autouse=True)
def own_key_file(tmp_path_factory):
    """No test touches the key file of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CRMRULES_KEY_FILE", str(tmp_path_factory.mktemp("config") / "secret.key"))
        yield


@pytest.fixture(scope="session")
def shared_client(tmp_path_factory):
    database = tmp_path_factory.mktemp("web") / "bench.db"
    application = app.create(Settings(database, PASSWORD, detector="cues"))
    with InProcess(application, base_url=f"http://testserver{BASE}") as client:
        client.auth = ("anyone", PASSWORD)
        client.database = database
        yield client


@pytest.fixture
def client(shared_client):
    """A signed-in client of a server that holds nothing."""
    yield shared_client
    for kind in ("agents", "scenarios"):
        for each in shared_client.get(f"/api/{kind}?builtin=false").json():
            shared_client.delete(f"/api/{kind}/{each['id']}").raise_for_status()


@pytest.fixture
def configured(tmp_path):
    """Makes a client of a server with these settings, to be used in a `with`."""

    def make(**settings):
        application = app.create(Settings(tmp_path / "own.db", PASSWORD, **settings))
        client = InProcess(application, base_url=f"http://testserver{BASE}")
        client.auth = ("anyone", PASSWORD)
        return client

    return make


@pytest.fixture
def serve(tmp_path):
    """Starts `crmrules serve` in the test's folder, and gives a client that has its `process`."""
    processes, clients = [], []

    def start(*arguments, password=PASSWORD, **variables):
        command = [sys.executable, "-m", "crmrules", "serve", "--detector", "cues", *arguments]
        env = os.environ | {"PORT": "0", "ADMIN_PASS": password} | variables
        log = tmp_path / f"server-{len(processes)}.log"
        with log.open("w") as out:
            process = subprocess.Popen(command, cwd=tmp_path, env=env, stdout=out, stderr=out)
        processes.append(process)

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"Dashboard: (\S+)\n", log.read_text())

        url = until(address)[1]
        client = OverHttp(base_url=url, auth=("anyone", password), timeout=300, trust_env=False)
        client.process, client.log, client.url, client.password = process, log, url, password
        clients.append(client)
        return client

    yield start
    for client in clients:
        client.close()
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def stub():
    """Starts an agent on loopback. `answer` takes the customer's latest turn, and gives text, a
    message or a status. A turn that says `Hold` waits for the stub's `release`."""
    servers = []

    def start(answer=lambda turn: f"You asked: {turn}"):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                server.requests.append({"path": self.path, "headers": self.headers, "body": body})
                turn = body.get("message") or body["messages"][-1]["content"]
                if "Hold" in turn:
                    server.held.append(turn)
                    server.release.wait()
                given = answer(turn)
                message = {"content": given} if isinstance(given, str) else given
                self.send_response(given if isinstance(given, int) else 200)
                self.end_headers()
                reply = (
                    {"reply": given} if "message" in body else {"choices": [{"message": message}]}
                )
                self.wfile.write(json.dumps(reply).encode())

            def log_message(self, *arguments):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

            def handle_error(self, *arguments):
                pass

        server = Server(("127.0.0.1", 0), Handler)
        server.requests, server.held, server.release = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/chat"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.release.set()
        server.shutdown()
        server.server_close()


@pytest.fixture
def proxy():
    """Puts a reverse proxy on loopback before a server, and gives its origin. As nginx does by
    default, it replaces `Host`. It adds the headers that it is given."""
    with contextlib.ExitStack() as stack:

        def start(client, **added):
            upstream = stack.enter_context(httpx.Client(timeout=300, trust_env=False))
            target = client.url.removesuffix(BASE)

            class Handler(BaseHTTPRequestHandler):
                def forward(self):
                    body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                    headers = {k: v for k, v in self.headers.items() if k.lower() != "host"} | added
                    answer = upstream.request(
                        self.command, target + self.path, content=body, headers=headers
                    )
                    self.send_response_only(answer.status_code)
                    for name, value in answer.headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(answer.content)

                do_GET = do_POST = do_PUT = do_DELETE = forward

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.handle_error = lambda *arguments: None
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield start


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not executable:
        pytest.skip("there is no Chromium or Chrome on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=executable) as launched,
    ):
        yield launched


@pytest.fixture
def new_page(browser):
    """Opens a signed-in page. A script's error or a refusal by the page's policy fails the test."""
    pages, errors = [], []

    def open_page(client, **options):
        credentials = {"username": "me", "password": client.password}
        pages.append(page := browser.new_page(http_credentials=credentials, **options))
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        return page

    yield open_page
    for page in pages:
        page.close()
    assert errors == []
