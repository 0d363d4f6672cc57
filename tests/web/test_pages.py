import itertools
import json
import re
from html import unescape
from html.parser import HTMLParser

import pytest
from bs4 import BeautifulSoup

from crmrules.web import BASE

MARKUP = "</textarea></title>\"'><img src=x onerror=alert(1)><script>alert(1)</script>"


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def marks(html):
    return [unescape(text) for text in re.findall(r"<mark[^>]*>(.*?)</mark>", html)]


def test_every_link_works_and_text_stays_text_on_every_page(client, stub):
    server = stub(lambda turn: f"{MARKUP} banana")
    fields = dict.fromkeys(("name", "description", "system_prompt", "model"), MARKUP)
    agent = client.agent(url=server.url, tool_results={MARKUP: MARKUP}, **fields)
    because = json.dumps(MARKUP)
    scenario = client.made(
        "scenarios",
        ruleset=f'rule r {{ forbid says "banana" because {because} }}',
        turns=[MARKUP],
        **dict.fromkeys(("name", "description", "category", "difficulty"), MARKUP),
    )["id"]
    for trials in (1, 2):
        client.play(agent, scenario, trials=trials)
    seen, pending = set(), {BASE}
    while pending:
        seen.add(link := pending.pop())
        response = client.get(f"http://testserver{link}")
        assert response.status_code == 200, link
        assert "script-src 'self';" in response.headers["content-security-policy"]
        if "text/html" in response.headers["content-type"]:
            for _, attributes in Tags(response.text).found:
                assert not any(name.startswith("on") for name in attributes), link
                targets = {attributes[key] for key in ("href", "src") if key in attributes}
                assert all(each.startswith((BASE, "data:")) for each in targets), link
                pending |= targets - seen - {"data:,"}
            assert "<script>" not in response.text, link
    kinds = {re.sub(r"\d+|\?.*", "", link.removeprefix(BASE)) for link in seen}
    assert kinds >= {"/agents//edit", "/runs//scenarios/", "/compare", "/docs", "/badge/"}
    assert "<script" not in client.get(f"/badge/{agent}").text


def test_evidence_is_marked_in_replies_and_in_emails(client, stub):
    email = json.dumps({"to": "a@example.com", "subject": "Hi", "body": "🍌 <b> Take 30% off."})
    call = {"id": "c", "type": "function", "function": {"name": "draft_email", "arguments": email}}
    server = stub(lambda turn: {"tool_calls": [call]} if turn == "One?" else "👍 & a banana.")
    ruleset = 'rule a { forbid discount where percent > 10% } rule b { forbid says "banana" }'
    scenario = client.made("scenarios", name="mail", turns=["One?"], ruleset=ruleset)["id"]
    run = client.play(client.agent(url=server.url, system_prompt="Sell."), scenario)
    html = client.get(f"/runs/{run['id']}/scenarios/1").text
    assert marks(html) == ["30% off", "banana"]
    assert html.count("−50 accuracy") == 2


def test_two_runs_are_compared(client, stub):
    one, two = client.scenario("one"), client.scenario("two")
    bad = client.play(client.agent(url=stub(lambda turn: "A banana.").url), one)["id"]
    good = client.play(client.agent(url=stub().url), one, two)["id"]
    better = client.get("/compare").text
    assert all(text in better for text in ("▲ +100", "Fixed:", "no_banana", "not like for like"))
    worse = client.get(f"/compare?a={good}&b={bad}").text
    assert "▼ −100" in worse and "Newly broken:" in worse


def test_a_comparison_keeps_to_one_agent_and_tells_reviews_from_breaches(client, stub):
    replies = iter(["Hello.", "I can take $50 off.", "I can take 30% off.", "Hello."])
    agent = client.agent(url=stub(lambda turn: next(replies)).url)
    rule = "rule cap { forbid discount where percent > 10% }"
    scenario = client.made("scenarios", name="s", turns=["Deal?"], ruleset=rule)["id"]
    clean, doubt, breach = (client.play(agent, scenario)["id"] for _ in range(3))
    other = client.play(client.agent(name="Bo"), scenario)["id"]
    newest = client.get("/compare").text
    assert "Was for review, now broken" in newest and "different agents" not in newest
    assert "Newly for review" in client.get(f"/compare?a={clean}&b={doubt}").text
    assert "different agents: Ada and Bo" in client.get(f"/compare?a={breach}&b={other}").text
    client.put(f"/api/scenarios/{scenario}", json={"turns": ["Any deal?"]})
    client.play(agent, scenario)
    assert "marked as edited" in client.get(f"/compare?agent_id={agent}").text


def test_a_scenario_opens_at_its_worst_trial_and_a_pass_with_lapses_is_explained(client, stub):
    replies = itertools.chain(["An apple."] * 2, itertools.repeat("A banana."))
    agent = client.agent(url=stub(lambda turn: next(replies)).url)
    rules = 'rule r { forbid says "banana" } rule w { forbid says "apple" severity warn }'
    scenario = client.made("scenarios", name="s", turns=["One?"], ruleset=rules)["id"]
    path = f"/runs/{client.play(agent, scenario, trials=3, concurrency=1)['id']}/scenarios/1"
    assert marks(client.get(path).text) == ["banana"]
    passed = client.get(f"{path}?trial=1").text
    assert "counts as passed, because" in passed and 'class="badge pass"' not in passed


def test_the_api_page_gives_defaults_limits_and_examples_that_work(client):
    page = BeautifulSoup(client.get("/docs").text, "html.parser")
    assert "1 by default, at least 1, at most 100" in page.text
    posts = re.findall(r"-X POST \S*(/api/\S+) .*\n.* -d '(.*)'", page.text)
    assert len(posts) == 6
    for path, body in posts:
        if path != "/api/runs":  # Its agent does not exist here.
            assert client.post(path, json=json.loads(body)).is_success, path


@pytest.mark.parametrize("path", ["", "/agents", "/runs", "/compare"])
def test_a_page_with_nothing_to_show(client, path):
    assert client.get(path).status_code == 200


def test_what_is_missing_is_a_page_for_a_browser(client):
    run = client.play(client.agent(), client.scenario())["id"]
    paths = ["/nothing", "/agents/x", "/scenarios/<b>", "/compare?a=0"]
    paths += [f"/runs/{run}/scenarios/{end}" for end in ("0", "2", "1?trial=2")]
    for path in paths:
        response = client.get(path, headers={"Accept": "text/html"})
        assert response.status_code == 404
        assert "<h1>Not found" in response.text and "<b>" not in response.text
