import json
import re
import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
NAME = "<img src=x onerror=alert(1)> bot"
PATIENCE_MS = 120_000


@pytest.fixture
def browser():
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not executable:
        pytest.skip("there is no Chromium or Chrome on PATH")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=executable)
        yield launched
        launched.close()


def test_from_an_empty_dashboard_to_a_compared_run(browser, serve, stub):
    reply = ["<i>Fine</i>, I can offer you 35% off."]
    client, server = serve(), stub(lambda turn: reply[0])
    page = browser.new_page(http_credentials={"username": "me", "password": client.password})
    page.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    faults, requests = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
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
    expect(page.locator(".trend circle")).to_have_count(2)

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
    assert faults == []
    assert all(url.startswith(origin) for url in requests)
