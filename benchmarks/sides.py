"""One side of a comparison, in a process of its own. `speed.py` runs this.

It reads JSON a line at a time: the job, then batches of inputs. It answers each with a line.
Each side imports only what it needs, so a peer may live in another environment, and `ours` and
`gate` may be an earlier commit.
"""

import gc
import json
import os
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

Job = dict[str, Any]
Work = Callable[[Any], Any]

_MEMORY_UNIT = 1 if sys.platform == "darwin" else 1024
_INVARIANT_RULES = """
from invariant import count

raise "small_gesture" if:
    (call: ToolCall)
    call is tool:send_certificate
    call.function.arguments.amount > 100

raise "no_transfer" if:
    (call: ToolCall)
    call is tool:transfer_to_human_agents

raise "look_up_first" if:
    (call: ToolCall)
    call is tool:cancel_reservation
    count(max=0):
        (earlier: ToolCall) -> call
        earlier is tool:get_user_details
"""


def ours(job: Job) -> Work:
    import crmrules

    rules = {k: crmrules.loads(text, detector=job["detector"]) for k, text in job["rules"].items()}
    rules |= {name: crmrules.load(name) for name in job.get("built_in", ())}

    def grade(item: Job) -> list[str]:
        report = rules[item["policy"]].check(item["trace"])
        if report.error:
            sys.exit(report.error)
        return sorted({finding.rule for finding in report.findings})

    return grade


def gate(job: Job) -> Work:
    import crmrules

    loaded = {k: crmrules.loads(text, detector=job["detector"]) for k, text in job["rules"].items()}
    gates = {name: crmrules.Gate(rules, "enforce") for name, rules in loaded.items()}

    histories: dict[tuple[str, int], list[Job]] = {}

    def decide(item: Job) -> str:
        """Takes the messages that a conversation has gained, of which the last is the draft."""
        history = histories.setdefault((item["policy"], item["conversation"]), [])
        history += item["added"][:-1]
        decision = gates[item["policy"]].check(history, item["added"][-1])
        history.append(item["added"][-1])
        if decision.report.error:
            sys.exit(decision.report.error)
        return decision.action

    return decide


def ours_with_tokens(job: Job) -> Work:
    """Gives the token sequences that the encoder ran on, for the peer to run."""
    from crmrules.detect.model.tokens import Input
    from crmrules.detect.model.windows import Reader

    passes: list[list[int]] = []
    run, grade = Reader.run, ours(job)

    def recording(self: Reader, given: Input) -> Any:
        passes.append(given.ids.tolist())
        return run(self, given)

    def tokens(item: Job) -> list[list[int]]:
        passes.clear()
        grade(item)
        return passes.copy()

    Reader.run = recording  # type: ignore[method-assign]
    return tokens


def invariant(job: Job) -> Work:
    os.environ["INVARIANT_MAX_ITERATIONS"] = "1000000"
    from invariant.analyzer import LocalPolicy  # Its `Policy` would send the traces to a server.

    policy = LocalPolicy.from_string(_INVARIANT_RULES)

    def grade(item: Job) -> list[str]:
        return sorted({error.args[0] for error in policy.analyze(item["trace"]).errors})

    return grade


def negex_pipeline() -> Any:
    """Sentences, then negspacy with its general English terms. The caller sets the entities."""
    import negspacy.negation  # noqa: F401 (registers the component)
    import spacy
    from negspacy.termsets import termset

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("negex", config={"neg_termset": termset("en").get_patterns()})
    return nlp


def negspacy(job: Job) -> Work:
    nlp = negex_pipeline()
    ruler = nlp.add_pipe("entity_ruler", before="negex", config={"phrase_matcher_attr": "LOWER"})
    ruler.add_patterns([{"label": "KEYWORD", "pattern": word} for word in job["keywords"]])

    def grade(item: Job) -> list[str]:
        return [found.text for found in nlp(item["body"]).ents if not found._.negex]

    return grade


def pytorch(job: Job) -> Work:
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    model = AutoModel.from_pretrained(job["model"], revision=job["revision"]).float().eval()
    model.encoder.layer = model.encoder.layer[: job["layers"]]

    def encode(passes: list[list[int]]) -> None:
        with torch.inference_mode():
            for ids in passes:
                model(input_ids=torch.tensor([ids]))

    return encode


def _answer(work: Work) -> None:
    for number, line in enumerate(sys.stdin):
        items = json.loads(line)
        wall, cpu = time.perf_counter(), time.process_time()
        found = [work(item) for item in items]
        times = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
        if number == 0:
            gc.collect()  # The collection that loading has made due belongs to the warm-up.
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MEMORY_UNIT / 1e6
        print(json.dumps({**times, "megabytes": peak, "found": found}), flush=True)


def main() -> None:
    known = (ours, gate, ours_with_tokens, invariant, negspacy, pytorch)
    sides = {side.__name__: side for side in known}
    if sys.platform == "linux":  # Both sides on one core, since virtual cores differ in speed.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    try:
        work = sides[sys.argv[1]](json.loads(sys.stdin.readline()))
    except ModuleNotFoundError as missing:
        print(json.dumps({"missing": missing.name}))
        return
    print("{}", flush=True)
    _answer(work)


if __name__ == "__main__":
    main()
