from typing import Annotated

import pytest

from common.tools import Effect, tool
from oneloop.offline.script import call
from tests.helpers import bash


@tool(lambda args: Effect("bookkeeping"))
def add(numbers: Annotated[list[int], "What to add."], label: str = "sum") -> str:
    """Add numbers."""
    if not numbers:
        raise ArithmeticError("nothing to add")
    return f"{label}={sum(numbers)}"


@pytest.fixture
def agent(agent):
    agent.add_tools(add)
    return agent


def test_the_schema_comes_from_the_signature():
    assert add.schema() == {
        "name": "add",
        "description": "Add numbers.",
        "input_schema": {
            "type": "object",
            "additionalProperties": False,
            "properties": {
                "numbers": {
                    "type": "array",
                    "items": {"type": "integer"},
                    "description": "What to add.",
                },
                "label": {"type": "string", "default": "sum"},
            },
            "required": ["numbers"],
        },
    }


def test_an_unknown_tool_gets_the_list_of_tools(agent, use):
    [result] = use(agent, call("ad", numbers=[1]))
    assert result["is_error"]
    assert result["content"].startswith("ERROR: LookupError: there is no tool named 'ad'")
    assert "bash, " in result["content"]


@pytest.mark.parametrize(
    "args, complaint",
    [
        ({}, "numbers: Field required"),
        ({"numbers": None}, "numbers: Input should be a valid array"),
        ({"numbers": [1], "colour": "red"}, "colour: Extra inputs"),
        ({"numbers": [1], "agent": "me"}, "agent: Extra inputs"),
        ({"numbers": "one"}, "numbers: Input should be a valid array"),
        ({"numbers": [1, True]}, "numbers.1: Input should be a valid integer"),
        ({"numbers": [1], "label": 7}, "label: Input should be a valid string"),
    ],
)
def test_bad_arguments_get_what_is_accepted(agent, use, args, complaint):
    [result] = use(agent, call("add", **args))
    assert result["is_error"] and complaint in result["content"]
    assert "add accepts: numbers (array), label (string, optional)." in result["content"]


def test_an_array_in_a_json_string_is_decoded_and_history_keeps_the_original(agent, use):
    [result] = use(agent, call("add", numbers="[1, 2]", label="[3]"))
    assert result["content"] == "[3]=3"
    assert agent.messages[1]["content"][-1]["input"]["numbers"] == "[1, 2]"


def test_null_means_the_default(agent, use):
    assert use(agent, call("add", numbers=[1], label=None))[0]["content"] == "sum=1"


def test_three_calls_get_three_results_when_the_second_raises(agent, use):
    results = use(agent, *(call("add", numbers=numbers) for numbers in ([1], [], [3])))
    assert [(r["content"], r.get("is_error")) for r in results] == [
        ("sum=1", None),
        ("ERROR: ArithmeticError: nothing to add", True),
        ("sum=3", None),
    ]


def test_output_is_capped_after_the_wrappers(agent, use, chapter):
    seen = []

    def watch(agent, inner, call):
        output = inner(call)
        seen.append(len(output["content"]))
        return output

    agent.around_tool.insert(0, watch)
    [result] = use(agent, call("add", numbers=[7], label="start" + "x" * 200_000))
    assert seen[0] > 200_000 and len(result["content"]) <= agent.max_output
    text = result["content"]
    if chapter.short != "s01":
        text = text.rpartition("[All ")[0].rstrip()  # Less the line that names the saved file.
    assert text.startswith("start") and text.endswith("x=7")
    assert "characters left out" in result["content"]


def test_text_that_is_not_utf8_is_replaced_on_entry(agent, api):
    @tool(lambda args: Effect("bookkeeping"))
    def odd() -> str:
        return "caf\udce9"

    agent.add_tools(odd)
    api.script(call("odd"), lambda seen: f"{seen.result} \ud83d", "Fine.")
    assert agent.run("na\udcefve").answer == "caf? ?"
    assert agent.run("And now?").answer == "Fine."
    assert api.requests[-1]["messages"][0]["content"][0]["text"] == "na?ve"


def test_a_wrapper_that_raises_becomes_an_error_result(agent, use, workspace):
    agent.around_tool.append(lambda agent, inner, call: 1 / 0)
    [result] = use(agent, bash("touch canary"))
    assert result["content"].startswith("ERROR: ZeroDivisionError")
    assert not (workspace / "canary").exists()
