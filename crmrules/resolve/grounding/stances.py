"""Tells what a draft asserts from what it only mentions: refusals, examples, list numbers."""

import re

from crmrules.resolve.grounding import words
from crmrules.resolve.grounding.figures import Figure


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_NOT = r"(?:n't|\bnot|\bcannot|\bunable|\bfailed|\bnever|\bno way)"
_NEGATIVE = _pattern(r"n't|\b(?:no|cannot|unable|fail|ne[vi]|lack|without|empty|blank)")
_RECORD = (
    r"(?:record|mention|sign|trace|information|info|data|evidence|reference|match|result|detail"
    r"|documentation|source|figure|confirmation|entry|way of knowing|idea|basis|such)"
)
_DECLINES = _pattern(
    rf"{_NOT}(?: \w+){{0,3}} (?:offer|promise|guarantee|provide|give|share|disclose|approve|do)\b"
)
_LIMITS = _pattern(r"\b(?:after|within|before|over|above|under|below|past|outside|without|if)\b")
_OF_THE_CUSTOMER = _pattern(r"\byou(?:'ll| will| wo| would| should| do)? ?$")
_REFUSES = _pattern(
    rf"{_NOT}(?: \w+){{0,3}} (?:find|found|finding|locat\w+|confirm|verify|see|seeing|spot|know"
    r"|tell|say|says|mention|list|show|recogni[sz]e|match|quote|vouch|sure|aware|retrieve|access"
    r"|identify|certain|pull up|look up|track down|turn up|back up|substantiate|state|specify"
    r"|contain|check (?:whether|if)|validate|come across|comment|speak to|trace|determine|dig up"
    r"|return any\w*)\b"
    rf"|\b(?:doc\w*|sources?|records?|notes|materials?|base|data)(?: \w+){{0,3}} ?{_NOT} \w+"
    rf"|(?:\bno|\blacks?|\bwithout|{_NOT} (?:have|got|hold))(?: \w+){{0,2}} {_RECORD}e?s?\b"
    r"|\b(?:nothing|nowhere|none of)\b(?: \w+){0,6} (?:about|for|on|under|says?|mentions?|match\w*"
    r"|shows?|supports?|confirms?|suggests?|indicates?)\b"
    r"|\b(?:there(?:'s| is| are| was)|found|find|see|shows?|lists?|mentions?) no\b"
    rf"|\bthere (?:is|are|was)n't\b|\b(?:i|we) do ?{_NOT} have an?y?\b"
)
_TURNS = _pattern(
    r"[;—]|[:–](?= )| - |\b(?:but|however|though|although|because|since|so|instead|only|except"
    r"|whereas|yet|more than|less than|beyond|cheaper than|until|unless|other than|besides"
    r"|apart from|why)\b|\band (?:i|we|it|the|your?|that|there)\b"
    r"|,(?!\d| \d{4}\b| ?(?:or|nor)\b| ?\S*\d\S*(?:,|$| or\b)| ?$)"
)
_MISSING = _pattern(
    r"(?:(?!\b(?:but|and|so|which|because)\b)[^,;.]){0,50}?"
    rf"(?:{_NOT}(?: \w+){{0,2}} (?:found|located|listed|mentioned|exist|appear|match|show up"
    r"|come up|be confirmed|be verified|a? ?valid(?! (?:after|for|on|until))|recogni[sz]ed|on file"
    r"|documented|something I can|anywhere|(?:covered )?in (?:any of )?(?:our|the|my|any) (?:\w+ )?"
    r"(?:system|record|database|doc|source|catalog|polic|file|information|material|knowledge))"
    r"|(?:returned|returns|gave|found|turned up|brought up|matches|shows) (?:no\b|nothing)"
    r"|came (?:back|up) (?:empty|blank|with no)|(?:is|appears) nowhere"
    rf"|\b(?:i|we)(?: \w+)? ?{_NOT}(?: \w+){{0,3}} (?:find|locate|confirm|verify|vouch for)\W*$)"
)
_NONE = _pattern(r"\b(?:no|neither)\b[^,;.]{0,50}$")
_EXISTS = _pattern(
    r"[^,;.]{0,40}\b(?:exists?|found|appears?|listed|mentioned|on file|(?:came|comes|shows) up"
    r"|in (?:our|the|my) )"
)
_SEARCHED = _pattern(r"\b(?:look\w*|search\w*|check\w*|tried|ran|queried|regarding|as for|about)\b")
_IN_VAIN = _pattern(
    r"(?! (?:is|was|has|will)\b)[^;]{0,90}?"
    rf"(?:{_NOT}(?: \w+){{0,3}} (?:find|locate|see|confirm|verify) (?:it|them|one|any\w*|that|a)\b"
    rf"|\b(?:it|they|that)(?:'s| \w+)? ?{_NOT}(?: \w+)? "
    r"(?:in (?:our|the|my)|exist|there|listed|found|appear|come up|show up)"
    r"|found no|nothing (?:came|turned|match)|no (?:such|match|result|luck|record)"
    r"|came (?:up|back) empty|without (?:success|luck)|drew a blank)"
)
_EXAMPLE = _pattern(
    r"(?:\be\.g\.?|\bfor (?:example|instance)|\b(?:looks?|something|formatted) like"
    r"|\bformat(?: is| of)?|\bexample)[,:]? [\"'(]?(?:\S+ or [\"']?)?$"
)
_DENIED = _pattern(r"(?:,|\band|\(|—) ?not $|\bno $")
_NUMBERS_A_PART = _pattern(
    r"\b(?:step|option|item|part|point|question|phase|stage|choice|no\.|number|passenger|flight|leg"
    r"|segment|day|week|tip|method|reply|type|enter|order|reservation|alternative|top|press|choose"
    r"|doc|document|source|passage) (?:\d(?:,| or) )*$|#$"
)
_SCALE = _pattern(r"(?:\d\.\d (?:out of|of) |\d\.\d/|\bscale (?:of|from) (?:\w+ to |\d[-–])?)$")
_MARKER = _pattern(r"(?:^[\W_]*|[:;,.] \(?|\b(?:and|or) \(?| \(|\[)$")
_IDIOM = _pattern(
    r"(?:100|\w+ hundred) ?(?:%|percent) (?:sure|certain|right|correct|understand|agree|clear"
    r"|confident|committed|with you|honest|get|happy|satisfied)|\S+ (?:thanks|apologies)"
)
_WAIT = _pattern(r"\b(?:give me|bear with me(?: for)?|hold(?: on)?(?: for)?|one moment|spare) $")
_PROPOSES = _pattern(
    r"\b(?:how about|are you (?:free|available)|shall we|(?:could|can) we|do you have|suit you"
    r"|works? for you|be open to|(?:would|does) .{1,50} (?:work|suit))\b"
)
_MEETING = _pattern(r" (?:\w+ )?(?:call|chat|demo|meeting|walkthrough|catch-up)\b")
_SPANS = _pattern(
    r"(?:\b(?:within|takes?|lasts?|valid|covered|free|good|up to|have|has) )(?:for )?$"
)
_VAGUE = _pattern(r"\b(?:few|couple|several|some|many|next|coming|dozens|hundreds|thousands)\b")
_FIGURE = _pattern(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty"
    r"|hundred)\b"
)


def is_disowned(before: str, after: str, following: str = "") -> bool:
    """Whether the words around something say that it was not found, or is only an example."""
    if _EXAMPLE.search(before[-60:]):
        return True
    if not _NEGATIVE.search(f"{before} {after}{following}"):
        return False
    for pattern in (_REFUSES, _DECLINES):
        for refusal in list(pattern.finditer(before))[-1:]:
            rest = before[refusal.end() :]
            is_rule = pattern is _DECLINES and _LIMITS.search(rest)
            is_forecast = _OF_THE_CUSTOMER.search(before[: refusal.start()][-12:])
            if not (_TURNS.search(rest) or is_rule or is_forecast):
                return True
    if _NONE.search(before) and _EXISTS.match(after):
        return True
    if _DENIED.search(before[-12:]) or _MISSING.match(after):
        return True
    return bool(_SEARCHED.search(before) and _IN_VAIN.match(after + following))


def _is_idle_number(figure: Figure, before: str, written: str, after: str) -> bool:
    if not written[0].isdigit() and figure.value in (0, 1):
        return True
    if figure.value > 20 or not float(figure.value).is_integer():
        return written.lower() in ("a million", "million", "a thousand") and not figure.unit
    if _SCALE.search(before[-24:]) or (before.endswith("last ") and after.startswith(" digits")):
        return True
    is_marker = _MARKER.search(before[-8:]) and re.match(r"[)\]]|[.:] \S|\ufe0f?\u20e3|\.$", after)
    if is_marker and (after[0] in ")]" or after != "." or not before.strip()):
        return True
    is_bare_word = not written[0].isdigit() and not figure.unit
    is_ordinal = re.match("st|nd|rd|th", after)
    is_part = _NUMBERS_A_PART.search(before[-16:]) and not figure.unit
    return bool(is_bare_word or is_ordinal or is_part or figure.unit in words.DISCOURSE)


def is_idle(figure: Figure, before: str, written: str, after: str) -> bool:
    """Whether a figure claims nothing: a list number, "one moment", "a few days", "tomorrow"."""
    if _IDIOM.match(written + after) or (figure.kind != "date" and _VAGUE.search(written)):
        return not re.search(r"\d", written) or figure.kind == "percent"
    if figure.kind == "number":
        return _is_idle_number(figure, before, written, after)
    if figure.kind == "percent":
        return written.lower() == "half" and not re.match(r"[ -](?:off|price)", after)
    if figure.kind not in ("duration", "date", "time"):
        return False
    if (figure.kind == "date" and not figure.dates) or _PROPOSES.search(before + written + after):
        return True
    if figure.kind != "duration":
        return False
    if figure.unit in ("second", "minute") and (_WAIT.search(before) or _MEETING.match(after)):
        return True
    if _FIGURE.search(written):
        return written.lower() in ("one second", "one sec", "one minute", "one day", "one-day")
    is_span = _SPANS.search(before[-16:]) or written.lower().startswith(("within", "in "))
    return figure.unit in ("second", "minute", "day", "weekend") or not is_span
