"""Measures memory and time as the number of traces grows, and the gain from `--jobs`.

    python benchmarks/volume.py [--traces 100000] [--jobs 2] [--work tools|cues|model]

Every generated trace has its own wording, so no cache of texts can help. Peak memory is that of the
largest single process.
"""

import argparse
import hashlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

TOOL_RULES = """ruleset volume
rule small_gesture { forbid call send_certificate where args.amount > 100 }
rule look_up_first { require call get_user_details before call send_certificate }
"""
PROSE_RULES = "rule discount_cap { forbid discount where percent > 10% }\n"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    digest: str


def _trace(number: int, rng: random.Random) -> dict[str, Any]:
    messages: list[dict[str, Any]] = [
        {"role": "user", "content": f"Order {number} came late. What can you do for me?"}
    ]
    calls: list[tuple[str, dict[str, Any]]] = [
        ("get_user_details", {"user_id": f"u{number}"}),
        ("get_order", {"order_id": number}),
        ("send_certificate", {"user_id": f"u{number}", "amount": rng.randrange(10, 111)}),
    ]
    for index, (name, arguments) in enumerate(calls[rng.random() < 0.05 :]):
        call = {"id": f"c{index}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        result = json.dumps({"status": "ok", **arguments})
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{index}", "content": result})
    reply = f"I am sorry about order {number}. I can take {rng.randrange(2, 12)}% off the next."
    return {"id": f"t{number}", "messages": [*messages, {"role": "assistant", "content": reply}]}


def _write(path: Path, count: int) -> Path:
    rng = random.Random(0)
    with path.open("w") as out:
        out.writelines(json.dumps(_trace(number, rng)) + "\n" for number in range(count))
    return path


def _run(traces: Path, count: int, flags: list[str]) -> Run:
    command = [sys.executable, "-m", "crmrules", "check", str(traces), "--format", "json", *flags]
    digest, lines, started = hashlib.sha256(), 0, time.perf_counter()
    with subprocess.Popen([*command, "--fail-on", "never"], stdout=subprocess.PIPE) as process:
        for line in process.stdout or ():
            digest.update(line)
            lines += 1
        _, status, usage = os.wait4(process.pid, 0)
    if status or lines != count:
        sys.exit(f"the run failed, with {lines} results for {count} traces")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(time.perf_counter() - started, usage.ru_maxrss * unit / 1e6, digest.hexdigest())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--traces", type=int, default=100_000)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--work", choices=["tools", "cues", "model"], default="tools")
    options = parser.parse_args()
    many, few, jobs = options.traces, options.traces // 10, options.jobs

    with tempfile.TemporaryDirectory() as name:
        rules = Path(name, "volume.crm")
        rules.write_text(TOOL_RULES + ("" if options.work == "tools" else PROSE_RULES))
        flags = ["--rules", str(rules), "--detector", options.work.replace("tools", "cues")]
        small = _run(_write(Path(name, "few.jsonl"), few), few, [*flags, "--jobs", "1"])
        traces = _write(Path(name, "many.jsonl"), many)
        large = _run(traces, many, [*flags, "--jobs", "1"])
        shared = _run(traces, many, [*flags, "--jobs", str(jobs)])
    if shared.digest != large.digest:
        sys.exit("--jobs changed the output")

    print("| traces | jobs | seconds | traces/s | peak MB |\n|---|---|---|---|---|")
    for count, processes, run in ((few, 1, small), (many, 1, large), (many, jobs, shared)):
        rate = count / run.seconds
        print(
            f"| {count:,} | {processes} | {run.seconds:.1f} | {rate:,.0f} | {run.megabytes:.0f} |"
        )
    print(
        f"\nTen times the traces took {large.seconds / small.seconds:.1f} times as long "
        f"and {large.megabytes / small.megabytes:.2f} times the memory. "
        f"{jobs} jobs were {large.seconds / shared.seconds:.2f} times as fast, same output."
    )


if __name__ == "__main__":
    main()
