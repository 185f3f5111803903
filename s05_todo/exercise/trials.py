"""The checks of `oneloop build s05`."""

from common.agent import Agent
from common.text import text_of
from common.tools import dispatch
from common.types import Block, Message
from course.exercises.checking import about, require
from course.exercises.trial import Result, Trial, ended
from oneloop.offline.script import Seen, call
from s05_todo import idea
from s05_todo.idea import PATIENCE, REMINDER

LOOK = call("read_file", path="notes.txt")
# Each call is different, because the kernel stops a model that repeats one call.
LOOKS = [call("read_file", path="notes.txt", limit=limit) for limit in range(1, 41)]
NOT_COUNTING = "Not counting from the last reminder"


def write(*statuses: str) -> Block:
    todos = [{"content": f"job {'ABC'[n]}", "status": s} for n, s in enumerate(statuses)]
    return call("todo_write", todos=todos)


def store(agent: Agent, *statuses: str) -> Result:
    """Call todo_write without a model call, because `remind` may not be written yet."""
    output = dispatch(agent, write(*statuses) | {"id": "toolu_01"})
    return Result(text_of(output["content"]), bool(output.get("is_error")))


def stored(agent: Agent) -> str:
    return ", ".join(todo["status"] for todo in idea.plan(agent)) or "empty"


def keep_the_system_prompt(agent: Agent) -> None:
    require(
        "job A" not in agent.system_prompt() + str(agent.conversation.system),
        "the system prompt stays as it is.",
        "the plan is in the system prompt.",
        "The system prompt starts every request, and text that was sent must never change.",
        "Keeping the plan in the system prompt",
    )


def reminders(trial: Trial, *steps: Block) -> dict[int, str]:
    """Play one turn. Return the text added to each request, by the number of earlier replies."""
    agent = trial.start()
    trial.api.requests.clear()
    outcome = trial.turn("Go.", *steps, "Done.")
    keep_the_system_prompt(agent)
    texts = [Seen(request).text for request in trial.api.requests]
    added = {number: text for number, text in enumerate(texts) if number and text}
    history = "\n".join(text_of(message["content"]) for message in agent.messages)
    require(
        all(history.count(text) >= texts.count(text) for text in added.values()),
        "a reminder that was sent stays in the history.",
        "the model was sent a reminder that the history does not hold.",
        "The API rejects a changed history. Use agent.add_text, and never remove the reminder.",
        "Removing the reminder afterwards",
    )
    require(outcome.status == "finished", "the turn goes on to its answer.", ended(outcome))
    return added


def when(added: dict[int, str]) -> str:
    steps = ", ".join(str(number - 1) for number in added)  # The first reply wrote the plan.
    return f"the model was reminded after {steps} steps." if added else "there was no reminder."


@about("todo_write")
def check_a_plan(trial: Trial) -> None:
    """A new plan replaces the old plan, and the user sees the new plan."""
    agent = trial.start()
    for statuses in ["pending"], [], ["completed", "completed", "in_progress"]:
        got, wanted = store(agent, *statuses), ", ".join(statuses) or "empty"
        require(not got.failed, f"a plan that is {wanted} is accepted.", f"the model got {got}.")
        keep_the_system_prompt(agent)
        require(
            stored(agent) == wanted,
            f'state["plan"] is {wanted}.',
            f"the stored plan is {stored(agent)}.",
        )
    require(
        "job C" in trial.shown, "the new plan is shown to the user.", "the user saw no new plan."
    )
    expected = "with 2 of 3 items completed, the result holds the number 2."
    require("2" in got.text, expected, f"the model got {got}.")


@about("todo_write")
def check_one_at_a_time(trial: Trial) -> None:
    """A plan with two items in progress is refused, and the old plan stays."""
    store(agent := trial.start(), "pending")
    got = store(agent, "in_progress", "pending", "in_progress")
    expected = "a ValueError with a message, if two items are in_progress."
    require(got.failed and got.text.partition("ValueError: ")[2], expected, f"you gave {got}.")
    require(
        stored(agent) == "pending",
        "the old plan, of one pending item, is still there.",
        f"the plan is now {stored(agent)}.",
        mistake="Storing the list before checking it",
    )


@about("steps_since_plan")
def check_the_count(trial: Trial) -> None:
    """The history says how many replies ago the plan was written or shown."""

    def text(words: str) -> Message:
        return {"role": "user", "content": [{"type": "text", "text": words}]}

    def step(*calls: Block, result: str = "ok") -> list[Message]:
        said = [{"type": "thinking", "thinking": ""}, {"type": "text", "text": "Now for this."}]
        results = [{"type": "tool_result", "tool_use_id": "a", "content": result} for _ in calls]
        reply = said + [block | {"id": "a"} for block in calls]
        return [{"role": "assistant", "content": reply}, {"role": "user", "content": results}]

    plan, look, reminder = step(write("pending")), step(LOOK), [text(f"{REMINDER}\n[ ] job A")]
    cases = {
        "the plan has just been written": (look + plan, 0),
        "two replies follow the plan": (look + plan + look * 2, 2),
        "one reply follows the second plan": (plan + look * 2 + plan + look, 1),
        "one reply with two calls follows the plan": (plan + step(LOOK, LOOK), 1),
        "one reply follows a plan amid other calls": (step(LOOK, write(), LOOK) + look, 1),
        "a prompt lies between two replies": (plan + look + [text("Go on.")] + look, 2),
        "a reply reads a file that holds REMINDER": (plan + step(LOOK, result=REMINDER), 1),
        "there are three replies, and no plan": (look * 3, 3),
        "one reply follows a reminder": (plan + look * 5 + reminder + look, 1),
    }
    for case, (history, wanted) in cases.items():
        got = idea.steps_since_plan([text("Go."), *history])
        mistake = NOT_COUNTING if reminder[0] in history and got == 6 else ""
        require(got == wanted, f"{wanted}, if {case}.", f"you gave {got!r}.", mistake=mistake)


@about("remind")
def check_the_reminder(trial: Trial) -> None:
    """An open plan comes back after PATIENCE steps, and each reminder stays in the history."""
    for status in "pending", "in_progress":
        added = reminders(trial, write("completed", status), *LOOKS[: 2 * PATIENCE])
        require(
            list(added) == [PATIENCE + 1, 2 * PATIENCE + 1],
            f"with an item {status}, a reminder after {PATIENCE} steps and after {2 * PATIENCE}.",
            when(added),
            mistake=NOT_COUNTING if list(added)[:2] == [PATIENCE + 1, PATIENCE + 2] else "",
        )
        for text in added.values():
            require(
                text.startswith(REMINDER) and idea.checklist(trial.agent) in text,
                "the reminder starts with REMINDER, and holds checklist(agent).",
                f"the reminder is {text!r}.",
            )


@about("remind")
def check_silence(trial: Trial) -> None:
    """There is no reminder if the plan is missing, finished or kept up to date."""
    for case, first in ("there is no plan", LOOK), ("every item is completed", write("completed")):
        added = reminders(trial, first, *LOOKS[: PATIENCE + 1])
        expected, mistake = f"no reminder, if {case}.", "Reminding when nothing is open"
        require(not added, expected, "the model was sent a reminder.", mistake=mistake)
    added = reminders(
        trial, write("pending"), *LOOKS[: PATIENCE - 1], write("pending"), *LOOKS[-(PATIENCE - 1) :]
    )
    require(not added, "no reminder, if the model writes its plan again in time.", when(added))
