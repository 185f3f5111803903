import re
import shutil
from importlib.util import find_spec

import pytest

from common.tools import Effect, tool
from course.trace import write_trace
from oneloop.offline.script import call
from tests.helpers import HOSTILE, bash, need


@tool(lambda args: Effect("bookkeeping"))
def helper(agent, call, prompt: str) -> str:
    return agent.child("helper", call.id).run(prompt).answer


@pytest.fixture
def page(agent, api):
    chromium = need(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium")
    need(find_spec("playwright"), "playwright (python run.py dev)")
    from playwright.sync_api import sync_playwright

    agent.add_tools(helper)
    api.script([bash("echo '<b>bold</b>'"), call("helper", prompt="Look.")], HOSTILE, "Later.")
    api.script(bash("echo inside"), "The child's answer.", when="Look.")
    agent.run("Go.")
    agent.conversation.replace([{"role": "user", "content": [{"type": "text", "text": "Sum."}]}])
    agent.run("More.")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        trouble = []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: trouble.append(request.url))
        url = write_trace(None, None).as_uri()
        page.goto(url)
        yield page
        assert trouble == [url], "no script error, and nothing fetched but the page"


def test_a_trace_steps_links_nests_and_keeps_text_as_text(page, agent):
    def after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.locator("#messages > .message").count()

    assert [after(), after("ArrowLeft"), after("ArrowRight"), after("PageDown")] == [1, 1, 2, 3]

    page.locator("button.id").first.click()
    linked = page.locator(".linked").all_inner_texts()
    assert len(linked) == 2 and "echo '<b>" in linked[0] and "STDOUT:\n<b>bold</b>" in linked[1]

    page.locator(".block > .child > summary").click()
    assert "STDOUT:\ninside" in page.locator(".child").inner_text()

    assert after("ArrowRight") == 4
    assert page.locator("#messages pre").last.inner_text() == HOSTILE
    assert page.locator("img, b").count() == 0 and agent.conversation.id in page.title()
    first, second = page.locator(".step").all_inner_texts()
    assert ", 0 cached" in first and f", {first.split()[1]} cached" in second

    assert [after("ArrowRight"), after("End"), after("Home")] == [1, 3, 1]


def test_after_a_demo_the_trace_opens_at_the_cure_and_holds_every_scene(oneloop):
    _, out = oneloop("run", "s08", "--demo")
    ids = dict(re.findall(r"(?m)^  ([0-9a-f]{8})  (\w+ \w+)", out))
    assert list(ids.values()) == ["The problem", "The cure", "A result"]
    page = write_trace(None, None)
    assert page.stem == f"trace-{list(ids)[1]}" and all(id in page.read_text("utf-8") for id in ids)
    assert write_trace(list(ids)[2], None).stem == f"trace-{list(ids)[2]}"
