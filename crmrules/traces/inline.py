"""Takes reasoning and tool calls out of a reply that holds them as tags, as open models write."""

from crmrules.errors import TraceError
from crmrules.traces import calls, decoding, unread
from crmrules.traces.turns import RawMessage

_THOUGHT_TAGS = ("think", "thinking")
_CALL_TAGS = (
    ("<tool_call>", "</tool_call>"),  # Hermes, Qwen
    ("<function_call>", "</function_call>"),
    ("<tool_calls>", "</tool_calls>"),  # Jamba, Hunyuan
    ("<tool_use>", "</tool_use>"),
    ("<TOOLCALL>", "</TOOLCALL>"),  # Nemotron
    ("<|START_ACTION|>", "<|END_ACTION|>"),  # Command
    ("<|python_tag|>", "<|eom_id|>"),  # Llama
    ("[TOOL_CALLS]", "</s>"),  # Mistral
)
_OTHER_CALL_MARKS = (
    "<function=",
    "<function_calls>",
    "<invoke name=",
    "<｜tool▁call",
    "<|tool_call",
    " to=functions.",  # Harmony
    "```tool_code",  # Gemma
    "functools[",  # Phi
    "\nAction Input:",  # ReAct
)
_MARKS = (*_OTHER_CALL_MARKS, *(opening for opening, _ in _CALL_TAGS))
_UNTAGGED = tuple(mark for mark in _MARKS if "<" not in mark)


def extract(turn: RawMessage) -> None:
    """Blanks what is not speech, so that no offset moves, and adds the calls to the turn."""
    if turn.text.lstrip().startswith(("{", "[{", "```")):
        # JSON may be a call, as Llama writes one, or hold words that its escapes disguise.
        body = turn.text.strip().strip("`").removeprefix("json")
        if isinstance(data := decoding.embedded(body), dict | list):
            turn.unread += unread.leftovers({"content": data})
    if "<" not in turn.text and not any(map(turn.text.__contains__, _UNTAGGED)):
        return
    end = _end_of_thought(turn.text)
    turn.text = " " * end + turn.text[end:]
    for opening, closing in _CALL_TAGS:
        speech, *blocks = turn.text.split(opening)
        kept = [speech]
        for block in blocks:
            body, closed, after = block.partition(closing)
            taken = _add_calls(turn, body)
            kept.append(" " * len(opening + body + closed) + after if taken else opening + block)
        turn.text = "".join(kept)
    if mark := next((mark.strip("` \n") for mark in _MARKS if mark in turn.text), None):
        turn.unread.append(unread.gap(f"a tool call written with `{mark}` cannot be read"))


def _add_calls(turn: RawMessage, body: str) -> bool:
    try:
        values = list(decoding.values(body))
        listed = [each for v in values for each in (v if isinstance(v, list) else [v])]
        made = [calls.call(each) for each in listed]
    except TraceError:
        return False
    # A server that parsed the tags may leave them in the text as well.
    known = [(call.name, call.arguments) for call in turn.calls if call.id]
    turn.calls += [call for call in made if (call.name, call.arguments) not in known]
    return bool(made)


def _end_of_thought(text: str) -> int:
    end = 0
    while closed := _thought_at(text, end):
        end = closed
    if end:
        return end
    # Some chat templates open `<think>` in the prompt, so that the reply only closes it.
    for line in text.split("\n"):
        if line.removesuffix("\r") == "</think>":
            return end + len(line)
        if "<think>" in line:
            break
        end += len(line) + 1
    return 0


def _thought_at(text: str, at: int) -> int:
    """The end of the block of reasoning that is next in the text, or 0 if speech is."""
    start = text.find("<", at)
    if start >= 0 and not text[at:start].strip():
        for tag in _THOUGHT_TAGS:
            if text.startswith(f"<{tag}>", start) and (end := text.find(f"</{tag}>", start)) > 0:
                return end + len(f"</{tag}>")
    return 0
