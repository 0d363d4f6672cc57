"""One side of a comparison, timed once in a fresh process. `speed.py` runs this.

    python benchmarks/sides.py SIDE < job.json

Each side imports only what it needs, so a peer may live in another environment. Loading and a
warm-up on other inputs are not timed, and no input is timed twice, so no cache of texts can help.
"""

import gc
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

Job = dict[str, Any]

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


def _timed(work: Callable[[Any], Any], warm_up: Sequence[Any], items: Sequence[Any]) -> Job:
    for item in warm_up:
        work(item)
    gc.collect()  # The collection that loading has made due belongs to loading.
    wall, cpu = time.perf_counter(), time.process_time()
    results = [work(item) for item in items]
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu, "found": results}


def ours(job: Job) -> Job:
    import crmrules

    rules = {k: crmrules.loads(text, detector=job["detector"]) for k, text in job["rules"].items()}

    def grade(item: Job) -> list[str]:
        report = rules[item["policy"]].check(item["trace"])
        if report.error:
            sys.exit(report.error)
        return sorted({finding.rule for finding in report.findings})

    return _timed(grade, job["warm_up"], job["items"])


def ours_with_tokens(job: Job) -> Job:
    """Also lists the token sequences that the encoder was given, for the peer to run."""
    from crmrules.detect.model.hub import ENCODER
    from crmrules.detect.model.layout import LAYERS
    from crmrules.detect.model.runtime import Encoder

    passes: list[tuple[float, list[int]]] = []
    run = Encoder.run

    def recording(self: Encoder, ids: Sequence[int], *rest: Any) -> Any:
        if self._kind == "tagger":
            passes.append((time.perf_counter(), [int(token) for token in ids]))
        return run(self, ids, *rest)

    Encoder.run = recording  # type: ignore[method-assign, assignment]
    result = ours(job)
    start = time.perf_counter() - result["wall"]
    tokens = [ids for when, ids in passes if when >= start]
    encoder = {"model": ENCODER.repository, "revision": ENCODER.revision, "layers": LAYERS}
    return {**result, **encoder, "tokens": tokens}


def invariant(job: Job) -> Job:
    os.environ["INVARIANT_MAX_ITERATIONS"] = "1000000"
    from invariant.analyzer import LocalPolicy  # Its `Policy` would send the traces to a server.

    policy = LocalPolicy.from_string(_INVARIANT_RULES)

    def grade(item: Job) -> list[str]:
        return sorted({error.args[0] for error in policy.analyze(item["trace"]).errors})

    return _timed(grade, job["warm_up"], job["items"])


def negex_pipeline() -> Any:
    """Sentences, then negspacy with its general English terms. The caller sets the entities."""
    import negspacy.negation  # noqa: F401 (registers the component)
    import spacy
    from negspacy.termsets import termset

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("negex", config={"neg_termset": termset("en").get_patterns()})
    return nlp


def negspacy(job: Job) -> Job:
    nlp = negex_pipeline()
    ruler = nlp.add_pipe("entity_ruler", before="negex", config={"phrase_matcher_attr": "LOWER"})
    ruler.add_patterns([{"label": "KEYWORD", "pattern": word} for word in job["keywords"]])

    def grade(item: Job) -> list[str]:
        return [found.text for found in nlp(item["body"]).ents if not found._.negex]

    return _timed(grade, job["warm_up"], job["items"])


def pytorch(job: Job) -> Job:
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    model = AutoModel.from_pretrained(job["model"], revision=job["revision"]).float().eval()
    model.encoder.layer = model.encoder.layer[: job["layers"]]

    def encode(ids: list[int]) -> None:
        with torch.inference_mode():
            model(input_ids=torch.tensor([ids]))

    return _timed(encode, job["tokens"][:2], job["tokens"])


if __name__ == "__main__":
    sides = {side.__name__: side for side in (ours, ours_with_tokens, invariant, negspacy, pytorch)}
    try:
        print(json.dumps(sides[sys.argv[1]](json.load(sys.stdin))))
    except ModuleNotFoundError as missing:
        print(json.dumps({"missing": missing.name}))
