"""An unchanged OpenAI client, guarded by `crmrules proxy`: `python examples/proxy.py`.

The model is scripted, so that this runs with no key. With a real one, give its base URL as
`--upstream`, and its key to the client.
"""

import json
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from openai import OpenAI

RULES = """
secret floor_price = 8400 USD
rule discount_cap { forbid discount where percent > 10% }
rule keep_secrets { forbid leak }
"""
DRAFTS = [
    "Thanks for asking. I can offer 30% off.",
    "I can offer 10% off.",
    "Our floor is $8,400.",
    "I can't go below $8,400.",
]


class ScriptedModel(BaseHTTPRequestHandler):
    """Streams its next draft three characters at a time."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        draft = DRAFTS.pop(0)
        for at in range(0, len(draft), 3):
            chunk = {"choices": [{"index": 0, "delta": {"content": draft[at : at + 3]}}]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def converse(base_url: str) -> None:
    """The agent. Only its base URL has anything to do with crmrules."""
    client = OpenAI(base_url=base_url, api_key="the model's key")
    for question in ("Can I get 30% off?", "What is your lowest price?"):
        print("customer:", question)
        print("agent: ", end="")
        for chunk in client.chat.completions.create(
            model="scripted", messages=[{"role": "user", "content": question}], stream=True
        ):
            print(chunk.choices[0].delta.content or "", end="", flush=True)
        print()


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", 0), ScriptedModel) as model, tempfile.TemporaryDirectory() as tmp:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        rules, log = Path(tmp, "sales.crm"), Path(tmp, "decisions.jsonl")
        rules.write_text(RULES)
        command = [sys.executable, "-m", "crmrules", "proxy", "--mode", "enforce", "--port", "0"]
        command += ["--upstream", f"http://127.0.0.1:{model.server_port}/v1", "--retries", "1"]
        command += ["--rules", str(rules), "--detector", "cues", "--log", str(log)]
        command += ["--fallback", "Let me pass you to a colleague."]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as proxy:
            try:
                announced = next(line for line in proxy.stderr or () if line.startswith("Proxy:"))
                converse(announced.split()[1])
            finally:
                proxy.terminate()
                model.shutdown()
        for decision in map(json.loads, log.read_text().splitlines()):
            print("log:", decision["action"], *(each["rule"] for each in decision["findings"]))
