"""Whatever a saved conversation holds, it goes on and can be traced, or its file is named."""

import json
import os
import random
import re
import shutil

import pytest

from common.start.prompts import respond
from common.types import SetupError
from course.trace import read_trace, render
from oneloop.offline.script import Failure, call
from s17_goal_loop.code import build as s17
from s17_goal_loop.details.changes import baseline, report
from tests.helpers import FREE, bash, todos, write

SEEDS = int(os.environ.get("SEEDS", 40))
ODD = [None, True, -1, 1.5, 10**400, float("nan"), "", "x", "\ud800", "\0", [], [1], {}, {"a": []}]
DEEP = "[" * 5_000 + "]" * 5_000


@pytest.fixture
def build():
    return s17


@pytest.fixture
def saved(start, api, use, workspace):
    """A closed conversation with every kind of record, and every chapter's state."""
    write(workspace / "a", "text")
    agent = start(*FREE)
    use(agent, todos("in_progress"), call("read_file", path="a"))
    api.script("A summary.", Failure(400))
    respond(agent, "/compact")
    respond(agent, "/goal it works --check true")
    agent.state.update(last_job=1, has_jobs=True)
    goal = agent.state.pop("goal")
    use(agent, bash("echo việc"), todos("completed", "pending"))
    agent.state["goal"] = goal
    start(*FREE)
    return agent.conversation.path


def append(path, line):
    with path.open("a") as file:
        file.write(line + "\n")


def places(value):
    """Each container in a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            if key != "input_schema":  # Or nearly every change would fall there.
                yield from places(value[key])


def mutated(data, rng):
    lines = data.splitlines(keepends=True)
    at, other = rng.randrange(len(lines)), rng.randrange(len(lines))
    match rng.randrange(12):
        case 0:
            return rng.randbytes(rng.randrange(200))
        case 1:
            start = rng.randrange(len(data))
            return data[:start] + rng.randbytes(rng.randrange(3)) + data[start + 1 :]
        case 2:
            return data[: rng.randrange(len(data))]
        case 3:
            del lines[at]
        case 4:
            lines.insert(other, lines[at] if rng.random() < 0.5 else lines.pop(at))
        case kind:
            record = json.loads(lines[at])
            holder, key = rng.choice(list(places(record)))
            holder[key] = "DEEP" if kind == 5 else rng.choice(ODD)
            if kind == 6:
                del holder[key]
            depth = rng.choice([150, 210, 300, 5_000])
            text = json.dumps(record).replace('"DEEP"', "[" * depth + "]" * depth)
            lines[at] = text.encode() + b"\n"
    return b"".join(lines)


def test_any_change_to_the_file_goes_on_or_is_named(saved, start, api):
    whole, endings = saved.read_bytes(), set()
    for seed in range(SEEDS):
        print("seed", seed)
        saved.write_bytes(data := mutated(whole, random.Random(seed)))
        try:
            page = render(read_trace(saved))
            text = re.search(r'id="trace"[^>]*>(.*?)</script>', page, re.S)[1]
            assert json.loads(text, parse_constant=pytest.fail)["id"] == saved.stem
            agent = start(*FREE, "--resume", saved.stem)
        except SetupError as error:
            assert str(saved) in str(error) or "is a demo" in str(error)
            assert saved.read_bytes() == data
            endings.add("refused")
            continue
        api.script("Back.", "A summary.")
        outcome = agent.run("Go on.", origin="test")
        assert (outcome.status, outcome.answer) == ("finished", "Back.")
        for command in "/compact", "/todo", "/goal":
            assert respond(agent, command) is None
        start(*FREE)
        assert read_trace(saved)["frames"][-1]["replaces"]
        endings.add("went on")
    assert endings == {"refused", "went on"}


@pytest.mark.parametrize("line", ['{"type": "message"}', DEEP], ids=["shape", "depth"])
def test_a_damaged_one_does_not_hide_another(saved, start, oneloop, capsys, line):
    shutil.copy(saved, broken := saved.with_stem("broken"))
    append(broken, line)
    write(empty := saved.with_stem("empty"), "")
    saved.with_stem("gone").symlink_to("nowhere")
    os.utime(saved, (1, 1))
    assert start("--continue").conversation.path == saved
    said = "".join(capsys.readouterr())
    assert "broken.jsonl is damaged at line" in said and empty.name in said

    os.utime(saved, (1, 1))
    code, said = oneloop("trace")
    assert code == 0 and f"trace-{saved.stem}.html" in said and "broken.jsonl" in said
    code, said = oneloop("trace", "broken")
    assert code == 2 and f"{broken} is damaged" in said


def test_a_damaged_child_is_shown_as_far_as_it_goes(agent, api, use, oneloop):
    api.script("The child's answer.", when="Look around.")
    use(agent, call("delegate", prompt="Look around."))
    (child,) = agent.conversation.path.with_suffix("").iterdir()
    append(child, "{oops")
    code, said = oneloop("trace")
    assert code == 0 and f"{child} is damaged" in said
    (shown,) = read_trace(agent.conversation.path)["children"]
    assert "The child's answer." in json.dumps(shown["frames"]) and str(child) in shown["damage"]


def test_words_that_were_edited_go_on_without_the_thinking(saved, start, use, capsys):
    saved.write_text(saved.read_text().replace("A summary.", "Edited."))
    for _ in range(2):
        use(agent := start(*FREE, "--continue"), bash("true"))
    assert "Edited." in str(agent.messages[0])
    assert capsys.readouterr().out.count(f"{saved.name} was changed") == 1


def test_a_last_line_that_lost_only_its_break_is_kept(agent, start, use):
    use(agent, bash("true"))
    start()
    agent.conversation.path.write_bytes(agent.conversation.path.read_bytes().rstrip())
    resumed = start("--continue")
    assert resumed.messages == agent.messages
    use(resumed, bash("true"))
    assert start("--continue").messages == resumed.messages


def test_damaged_state_is_named_and_the_rest_goes_on(saved, start, api, use, capsys):
    state = {"plan": [{"content": "x", "status": []}], "goal": {"text": "x"}, "files": [1]}
    state |= {"request": 1, "last_job": "one"}
    append(saved, line := json.dumps({"type": "state", "state": state | {"mine": 1}}))
    agent = start(*FREE, "--continue")
    api.script("A summary.")
    respond(agent, "/compact")
    (started,) = use(agent, call("job_start", command="sleep 30"))
    assert not started.get("is_error") and agent.state["mine"] == 1
    said = capsys.readouterr().out
    assert [key for key in state if f"saved {key!r} is damaged" not in said] == []
    assert line in saved.read_text()


@pytest.mark.parametrize("text", ["[]", "{}", '{"version": 1, "files": [1]}', DEEP], ids=len)
def test_a_damaged_record_of_the_tests_is_named(agent, text):
    file = write(baseline(agent), text)
    said = report(agent, "true", 1)
    assert "Look at the tests yourself" in said and str(file) in said
