import gc
import json
import re
import tracemalloc
from pathlib import Path

import pytest

from common.services import window
from common.services.kept import Kept
from common.start.prompts import respond
from common.text import text_of
from common.types import SetupError
from oneloop.offline.script import Failure, call
from s08_compaction.code import build as s08
from s08_compaction.details.compaction import compact
from s08_compaction.idea import ASK, TRIES
from tests.helpers import FREE, bash, blocks, todos, write, write_settings

SUMMARY = ASK[:30]
TOO_LONG = Failure(400, "invalid_request_error", "prompt is too long")
READ = call("read_file", path="page")


def reads(number):
    """Each call is different, or the model would be stopped for repeating itself."""
    return [call("read_file", path="page", limit=1000 + n) for n in range(number)]


@pytest.fixture
def build():
    return s08


@pytest.fixture
def small(start, api, workspace):
    write(workspace / "page", "a line of the page\n" * 400)
    api.window = 20_000
    api.always("The summary.", when=SUMMARY)
    flags = *FREE, "--max-steps", "2000"
    return lambda *more: start("--context-window", "20000", *flags, *more)


def opening(agent):
    return text_of(agent.messages[0]["content"])


def saved_path(text):
    return re.findall(r"characters are in (.*)\]", text)[0]


def test_a_big_result_goes_whole_to_a_file_that_the_agent_can_read(start, use):
    agent = start("--permission-mode", "bypassPermissions")
    result = use(agent, bash("seq 100000"))[0]["content"]
    assert len(result) < 4_200 and result.startswith("exit=0") and "\n100000\n" in result
    assert Path(saved_path(result)).read_text().count("\n") == 100_001
    path = saved_path(result)
    page, grep = use(
        start(), call("read_file", path=path, offset=50_000), bash(f"grep -x 777 {path}")
    )
    assert page["content"].startswith("50000  49998") and grep["content"].endswith("\n777")


def test_one_round_takes_a_share_of_the_window(small, use):
    results = use(agent := small(), *[READ] * 5)
    assert sum(len(r["content"]) for r in results) <= window.characters(agent, 0.25)
    alone = use(agent, call("read_file", path=saved_path(results[0]["content"])))[0]["content"]
    assert "characters are in" not in alone


def test_a_result_that_cannot_be_saved_is_still_a_success(small, use):
    agent = small()
    write(agent.folders.store / "results", "a file in the folder's place")
    result = use(agent, bash("seq 10000"))[0]
    assert "is_error" not in result and "could not be saved" in result["content"]


def test_right_after_five_results_in_the_second_request(small, api, workspace):
    agent = small()
    api.script([todos("in_progress"), call("write_file", path="made", content="")], "Done.")
    agent.run("First request.")
    for number in range(5):
        write(workspace / f"f{number}", f"unseen {number}\n" + "x" * 1900)
    five = [call("read_file", path=f"f{number}") for number in range(5)]
    api.script(["long " * 10_000, *five], "Done.")
    assert agent.run("Second request, café.").answer == "Done."

    sent = api.requests[-1]["messages"]
    assert len(sent) == 1 and not blocks(sent, "tool_result")
    wanted = ["The summary.", "Second request, café.", "[>] item 0", "edited made", "read f4"]
    for text in [*wanted, *(f"unseen {number}" for number in range(5))]:
        assert text in opening(agent)
    assert "First request." in str(api.requests[-2]) and "unseen 0" not in str(api.requests[-2])


def test_the_request_outlasts_a_turn_that_the_user_did_not_start(small, api):
    api.script("Started.", *reads(8), "Done.")
    (agent := small()).run("The user's words.")
    agent.run("A job ended.", origin="job")
    assert "The user's words." in opening(agent) and "A job ended." in opening(agent)


def test_compact_on_demand_after_a_resume_and_the_transcript_stays(small, api, use):
    use(small(), READ, todos("pending"))
    respond(agent := small("--continue"), "/compact keep the prices")
    assert "keep the prices" in str(api.requests[-1]) and len(agent.messages) == 1
    assert "a line of the page" in agent.conversation.path.read_text()
    agent = small("--continue")
    assert "word for word]\nGo." in opening(agent) and "[ ] item 0" in opening(agent)
    assert use(agent, READ)


def test_a_summary_request_that_is_too_long_is_halved(small, api, use):
    agent = small()
    api.script("long " * 10_000)
    agent.run("Go.")
    api.script(TOO_LONG, TOO_LONG, when=SUMMARY)
    respond(agent, "/compact")
    sizes = [len(str(request["messages"])) for request in list(api.requests)[-3:]]
    assert sizes[0] < 31_000 and sizes[2] < sizes[1] < sizes[0] and len(agent.messages) == 1


@pytest.mark.parametrize("failures", [[TOO_LONG] * TRIES, [Failure(402)], [[]]])
def test_if_the_summary_fails_the_history_stands(small, api, use, failures, capsys):
    use(agent := small(), READ)
    before = list(agent.messages)
    api.script(*failures, when=SUMMARY)
    respond(agent, "/compact")
    assert agent.messages == before and "stays as it is" in capsys.readouterr().out
    assert use(agent, READ)


def test_an_overflow_brings_one_compaction_and_no_more(small, api):
    agent = small()
    api.script(READ, TOO_LONG, "Done.", READ, TOO_LONG, TOO_LONG)
    assert agent.run("Go.").answer == "Done."
    assert agent.run("Again.").status == "overflow"
    assert sum(SUMMARY in str(request["messages"]) for request in api.requests) == 2


def test_a_smaller_window_is_learned_from_the_server(start, api, workspace):
    write(workspace / "page", "a line of the page\n" * 2000)
    api.window = 8_000
    api.always("The summary.", when=SUMMARY)
    api.script(*reads(6), "Done.")
    agent = start()
    assert agent.run("Go.").answer == "Done." and window.size(agent) == 8_000
    assert len(api.rejections) == 1
    api.rejections.clear()


def test_a_prompt_that_can_never_fit_does_not_ruin_the_conversation(small, api):
    agent = small()
    assert agent.run("paste " * 20_000).status == "overflow"
    api.script("Hello.")
    assert agent.run("Hello.").answer == "Hello."
    api.rejections.clear()


def test_a_child_compacts_too(small, api, use):
    api.always(
        lambda seen: reads(len(api.requests))[-1] if len(api.requests) < 10 else "Found.",
        when="[Summary of",
    )
    api.always(lambda seen: reads(len(api.requests))[-1], when="The task.")
    assert use(small(), call("delegate", prompt="The task."))[0]["content"] == "Found."


def test_pre_compact_hooks_are_told_and_can_block(small, use, workspace):
    entry = {"matcher": "manual", "hooks": [{"type": "command", "command": "cat > log; exit 2"}]}
    write_settings(workspace, hooks={"PreCompact": [entry]})
    use(agent := small("--trust"), READ)
    respond(agent, "/compact prices")
    told = json.loads((workspace / "log").read_text())
    assert (told["trigger"], told["custom_instructions"]) == ("manual", "prices")
    assert len(agent.messages) == 4


def test_a_window_given_in_thousands_is_refused(start):
    with pytest.raises(SetupError, match="counts tokens"):
        start("--context-window", "128")


@pytest.mark.slow
def test_a_thousand_steps_in_a_small_window(small, api, workspace):
    write(workspace / "page", "a line of the page\n" * 200)
    agent, memory = small(), []
    agent.display.console.quiet = True

    def measure(seen):
        api.requests.clear()
        gc.collect()
        memory.append((tracemalloc.get_traced_memory()[0], len(agent.messages)))
        return READ

    def trace(seen):
        tracemalloc.start(1)
        return READ

    api.script(*reads(700), trace, *reads(48), measure, *reads(248), measure, "Done.")
    try:
        assert agent.run("Read on.").answer == "Done."
    finally:
        tracemalloc.stop()
    (early, _), (late, messages) = memory
    # A history that was kept would have grown by 1.2 MB.
    assert agent.conversation.steps == 1000 and messages < 40 and late - early < 400_000


def test_text_that_is_not_utf8_cannot_enter_through_a_summary(small, api):
    agent = small()
    agent.shared(Kept)["A goal"] = lambda agent: "caf\udce9"
    api.script("Hello.", "Again.")
    agent.run("na\udcefve")
    assert compact(agent, "manual", focus="\udcef")
    assert agent.run("Go on.").answer == "Again."
    assert "na?ve" in str(agent.messages) and "caf?" in str(agent.messages)


def test_a_skill_and_a_hooks_context_outlast_two_summaries(start, use, api, workspace):
    hook = {"matcher": "compact", "hooks": [{"type": "command", "command": "echo We use tabs."}]}
    write_settings(workspace, hooks={"SessionStart": [hook]})
    agent = start("--trust")
    use(agent, call("load_skill", name="commit"))
    assert "We use tabs." not in str(agent.messages)
    for _ in range(2):
        api.script("A summary.", when=ASK[:30])
        respond(agent, "/compact")
        kept = str(agent.messages)
        assert "load_skill again" in kept and "The skill commit" in kept and "We use tabs." in kept
        use(agent, call("glob", pattern="*"))
