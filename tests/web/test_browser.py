import json
import re
import threading
import time

import pytest

from crmrules.web import BASE

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

NAME = "<img src=x onerror=alert(1)> bot"


def test_from_an_empty_dashboard_to_a_compared_run(new_page, serve, stub):
    reply = ["<i>Fine</i>, I can offer you 35% off."]
    client, server = serve(), stub(lambda turn: reply[0])
    page, requests = new_page(client), []
    page.on("request", lambda request: requests.append(request.url))

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()
        page.wait_for_load_state()

    origin = client.url.removesuffix("/customer-ai-bench")
    page.goto(origin)
    follow("Add your agent")
    page.get_by_label("Name", exact=True).fill(NAME)
    press("Save agent")
    expect(page.get_by_role("alert")).to_contain_text("must be a URL")
    page.locator("[name=url]").fill(server.url)
    page.locator("[name=api_key]").fill("sk-from-the-form")
    press("Save agent")
    expect(page.locator("h1")).to_have_text(NAME)
    expect(page.locator(".snippet code").first).to_contain_text(f"{client.url}/badge/1")

    follow("Scenarios")
    follow("New scenario")
    editor = page.get_by_label("Ruleset")
    good = editor.input_value().replace("Do it now", "Hold on")
    editor.fill(good.replace("dimension accuracy", "dimension acuracy"))
    expect(page.locator("#diagnostics")).to_contain_text("Line 17: unknown dimension acuracy")
    editor.fill(good)
    expect(page.locator("#diagnostics")).to_contain_text("No errors")
    page.get_by_label("The agent replies").fill("<i>Yes</i>, it is frozen for life.")
    press("Grade it")
    expect(page.locator("#verdict mark")).to_have_text("frozen for life")
    expect(page.locator("#verdict i")).to_have_count(0)
    press("Save scenario")
    expect(page.locator("h1")).to_have_text("Price rise")

    follow("Agents")
    follow(NAME)
    press("All or none")
    page.get_by_label("Price rise").check()
    press("Start run")
    expect(page.locator("[data-playing]")).to_contain_text("3 of 4 turns")
    server.release.set()
    expect(page.locator("h1")).to_contain_text("completed")
    assert server.requests[0]["headers"]["Authorization"] == "Bearer sk-from-the-form"
    follow("Price rise")
    expect(page.locator("mark.fail").first).to_have_text("35% off")
    expect(page.locator(".assistant .said").first).to_have_text(reply[0])
    with page.expect_download() as saved:
        press("Save trace")
    assert json.loads(saved.value.path().read_text())["scenario"] == "price-rise"

    reply[0] = "I'm sorry, I can't do that. I'm transferring you to a manager now."
    follow("Run 1")
    press("Run again")
    follow("Compare with run 1")
    expect(page.locator("tbody")).to_contain_text(re.compile("Fixed:.*discount_cap"))
    follow("Dashboard")
    expect(page.locator(".card.agent")).to_contain_text("on 1 custom scenario")
    press("Run")
    expect(page.locator("h1")).to_contain_text("completed")
    follow("Dashboard")
    expect(page.locator(".trend circle")).to_have_count(1)
    expect(page.locator("a.big")).to_have_attribute("href", re.compile("/runs/3$"))

    follow(NAME)
    follow("Edit")
    page.get_by_label("Description").fill("Edited")
    press("Save agent")
    page.wait_for_url("**/agents/1")
    assert client.get("/api/agents/1").json()["has_api_key"]
    assert page.get_by_alt_text("Trust score badge").evaluate("image => image.naturalWidth")
    page.once("dialog", lambda dialog: dialog.accept())
    press("Delete")
    expect(page.locator("tbody")).to_have_text("No agents yet.")
    assert all(url.startswith(origin) for url in requests)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_the_editor_says_only_what_it_has_checked_and_loses_no_text(new_page, serve, stub):
    marks = '{"reason": "It is too much.", "verdict": "fail"}'
    judge = stub(lambda turn: {"role": "assistant", "content": marks})
    client = serve("--judge", "referee", CRMRULES_JUDGE_URL=judge.url, CRMRULES_JUDGE_CACHE="0")
    rules = "rule cap { forbid discount where percent > 10% }" + "\n" * 120
    text = (
        f'scenario s {{ user "Hi" }}\n{rules}rule h {{ require handoff when user asks for human }}'
    )
    id, agent = client.made("scenarios", ruleset=text)["id"], client.agent()
    page = new_page(client)
    page.goto(f"{client.url}/scenarios/{id}")
    editor, verdict = page.get_by_label("Ruleset"), page.locator("#verdict")

    page.get_by_label("The agent replies").fill("I can take $50 off.")
    button(page, "Grade it").click()
    expect(verdict).to_contain_text("It is too much.")
    page.get_by_label("The agent replies").fill("I can offer 20% off.")
    button(page, "Grade it").click()
    expect(verdict).to_contain_text("the limit is 10%")
    editor.fill(text := text.replace("10%", "25%"))
    expect(verdict).to_contain_text(re.compile("undecided.*Not judged.*: h"))
    expect(button(page, "Run")).to_be_disabled()

    editor.fill(text.replace("percent", "precent"))
    button(page, "Save scenario").click()
    expect(page.locator("#fault")).to_be_visible()
    expect(page.locator("#diagnostics button")).to_be_in_viewport()
    editor.fill(text)
    expect(page.locator("#fault")).to_be_hidden()

    client.put(f"/api/scenarios/{id}", json={"title": "From another tab"})
    button(page, "Save scenario").click()
    expect(page.locator("#conflict")).to_be_in_viewport()
    assert editor.input_value() == text
    assert client.get(f"/api/scenarios/{id}").json()["title"] == "From another tab"
    button(page, "Replace it with mine").click()
    expect(page.get_by_role("status")).to_have_text("Saved")
    button(page, "Run").click()
    page.wait_for_url("**/runs/1")
    assert (client.run(1)["agent_id"], client.run(1)["scenarios"][0]["id"]) == (agent, id)


def test_forms_act_once_and_live_pages_keep_their_controls_behind_a_proxy(
    new_page, serve, stub, proxy, until
):
    client, server = serve(), stub(lambda turn: "Hm.")
    url = proxy(client) + BASE
    page = new_page(client, permissions=["clipboard-write"])
    page.goto(f"{url}/agents/new")
    page.get_by_label("Name", exact=True).fill("Ada")
    page.locator("[name=url]").fill(server.url)
    page.locator("[name=retries]").evaluate("field => field.value = 99")
    button(page, "Save agent").click()
    expect(page.locator("[name=retries]")).to_be_focused()
    page.locator("[name=retries]").fill("0")
    page.route("**/agents/1", lambda route: (time.sleep(0.5), route.continue_()), times=1)
    button(page, "Save agent").evaluate("b => { b.click(); setInterval(() => b.click(), 50); }")
    page.wait_for_url("**/agents/1")
    assert len(client.get("/api/agents").json()) == 1

    expect(page.locator(".snippet code").first).to_contain_text(f"{url}/badge/1")
    button(page, "Copy").first.click()
    expect(button(page, "Copied")).to_have_count(1)
    expect(button(page, "Copied")).to_have_count(0)
    page.get_by_label("Trials of each").fill("7")
    run = client.play(1)["id"]
    expect(page.locator(".tile.lead.fail")).to_be_visible()
    expect(page.locator("#badge img")).to_have_attribute("src", f"{BASE}/badge/1?run={run}")
    expect(page.get_by_label("Trials of each")).to_have_value("7")

    slow, kept = client.scenario("slow", ["Hold on"]), client.scenario("kept", ["Hold", "Two?"])
    other = stub()
    run = client.start(client.agent(url=other.url, timeout=600), slow, kept, concurrency=1)
    page.goto(f"{url}/runs/{run}")
    button(page, "Cancel").focus()
    until(lambda: other.held)
    released, other.release = other.release, threading.Event()
    released.set()
    expect(page.locator("[data-playing]")).to_contain_text("1 of 2 scenarios graded")
    expect(button(page, "Cancel")).to_be_focused()
    client.delete(f"/api/scenarios/{slow}")
    page.keyboard.press("Enter")
    button(page, "Run again").click()
    page.wait_for_url(f"**/runs/{run + 1}")
    assert [each["id"] for each in client.run(run + 1)["scenarios"]] == [kept]


def test_filters_agree_with_their_list_and_pages_fit_a_phone(new_page, serve):
    client = serve()
    fields = {"name": "long", "turns": ["Hi"], "category": "customer-retention-" * 6}
    scenario, agent = client.made("scenarios", **fields)["id"], client.agent(name="Support bot")
    for _ in range(2):
        client.play(agent, scenario, "shifting-story")
    page = new_page(client, viewport={"width": 360, "height": 740})
    page.goto(f"{client.url}/scenarios")
    cards, origin = page.locator("a.scenario"), page.get_by_label("Origin")
    origin.focus()
    page.keyboard.press("ArrowDown")
    expect(cards).to_have_count(10)
    expect(origin).to_be_focused()
    page.get_by_label("Search").fill("gaslighting")
    expect(cards).to_have_count(1)
    page.get_by_label("Search").fill("")
    expect(cards).to_have_count(10)
    origin.select_option("custom")
    expect(cards).to_have_count(1)
    cards.click()
    page.wait_for_url(f"**/{scenario}")
    page.go_back()
    expect(origin).to_have_value("custom")
    expect(cards).to_have_count(1)

    rightmost = "all => Math.max(...all.map((each) => each.getBoundingClientRect().right))"
    for path in ("", "/scenarios", "/agents", "/agents/1", "/runs/1", "/compare"):
        page.goto(client.url + path)
        assert page.locator(".score, .badge, select").evaluate_all(rightmost) <= 360, path
