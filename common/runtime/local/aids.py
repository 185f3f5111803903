"""What helps a small model, part 1: the prompt that it reads, and the tokens that it may write.

A hosted model takes a list of tools and returns blocks. Underneath, any model only continues a
text, and here we write that text ourselves. `--aids` switches each aid on by its name.
Part 2, notes.py, has the aid that watches the agent's work.
"""

import json
import re
from typing import Any

from common.runtime.formats.schema import without_references
from common.runtime.local.calls import CLOSE, OPEN, write_call
from common.runtime.local.examples import examples_for
from common.runtime.local.grammar import call_grammar
from common.runtime.local.template import Turn
from common.text import shorten, text_of
from common.types import Block

FILE_TOOLS = {"bash", "read_file", "write_file", "edit_file", "glob", "grep"}
SAY_FIRST = "Say what to do, then call"
DEMAND = re.compile(rf"(Call|{SAY_FIRST}) ([\w -]+) now\.\]$")  # the end of a note from notes.py
HOW_TO_CALL = f"""To call a tool, reply with only this. You then get its result.
{OPEN}
{{"name": <tool-name>, "arguments": <args-json-object>}}
{CLOSE}"""


def write_prompt(body: dict[str, Any], aids: set[str]) -> list[Turn]:
    """Calls and results become text, because many chat templates would leave them out."""
    system, messages, tools = body["system"], body["messages"], body.get("tools", [])
    if tools:
        listed = "\n".join(map(in_short if "short-tools" in aids else json.dumps, tools))
        system += f"\n\n### Tools\n\n<tools>\n{listed}\n</tools>\n\n{HOW_TO_CALL}"
    if "examples" in aids:
        messages = examples_for(tools) + messages
    turns = [Turn("system", system)]
    for message in messages:
        texts = [as_text(block, "plain-text" in aids) for block in message["content"]]
        turns += [Turn(message["role"], text) for text in texts if text]
    return turns


def in_short(tool: dict[str, Any]) -> str:
    """One line for a tool, in place of its JSON schema. `?` marks an optional argument."""
    first_sentence = re.split(r"(?<=\.)\s", " ".join(tool["description"].split()))[0]
    schema = without_references(tool["input_schema"])
    return f"{tool['name']}({arguments(schema)}): {first_sentence}"


def arguments(schema: dict[str, Any]) -> str:
    listed = []
    for name, about in schema.get("properties", {}).items():
        shown = name if name in schema.get("required", []) else f"{name}?"
        match about:
            case {"enum": choices}:
                shown += f": {'|'.join(map(str, choices))}"
            case {"items": dict(item)}:
                shown += f": [{{{arguments(item)}}}]" if "properties" in item else ": []"
        listed.append(shown)
    return ", ".join(listed)


def as_text(block: Block, plain_text: bool) -> str:
    """With `plain_text`, commands and files stand in code blocks, where nothing is escaped."""
    match block["type"]:
        case "tool_use":
            return write_call(block, plain_text)
        case "tool_result":
            result = text_of(block["content"])
            return f"<tool_response>\n{plain(result) if plain_text else result}\n</tool_response>"
    return str(block.get("text", ""))


def plain(result: str) -> str:
    """A small model gets lost in a long error, and copies line numbers into files."""
    if re.match(r"exit=[1-9]", result):
        return shorten(result, 900)
    if re.match(r"[ \d]{3}\d  ", result):
        return re.sub(r"(?m)^ *\d+  ", "", result)
    return result


def sampling(body: dict[str, Any], aids: set[str]) -> dict[str, Any]:
    """How llama.cpp chooses each token: always the likeliest one that the grammar allows."""
    options: dict[str, Any] = {"temperature": 0, "preserved_tokens": [OPEN, CLOSE]}
    if not (tools := body.get("tools")):
        return options
    options["stop"] = [CLOSE]  # After one call, the model must wait for the result.
    if "grammar" not in aids:
        return options

    demand = DEMAND.search(text_of(body["messages"][-1]["content"]))
    if not demand:  # A lazy grammar lets the model write freely, until it starts a call.
        options |= {"grammar_lazy": True, "grammar_triggers": [{"type": 1, "value": OPEN}]}
    names = {tool["name"] for tool in tools}
    say_first = bool(demand and demand[1] == SAY_FIRST)
    if demand and (named := names & set(demand[2].split())):
        # Until it is time to change a file, a chapter's own tools stay within the model's reach.
        names = named if say_first or named - FILE_TOOLS else named | (names - FILE_TOOLS)
    allowed = [tool for tool in tools if tool["name"] in names]
    return options | {"grammar": call_grammar(allowed, "plain-text" in aids, say_first)}
