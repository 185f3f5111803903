"""What helps a small model."""

import json
import re
from collections.abc import Iterator
from typing import Any

from common.runtime.local.examples import examples_for
from common.runtime.local.grammar import call_grammar
from common.text import text_of
from common.types import Block, Message
from common.runtime.local.template import Turn
from common.runtime.formats.schema import without_references

AIDS = ("grammar", "short-tools", "examples", "look-first", "plain-results", "keep-going")

HOW_TO_CALL = """To call a tool, reply with only this. You then get its result.
<tool_call>
{"name": <tool-name>, "arguments": <args-json-object>}
</tool_call>"""


def write_prompt(body: dict[str, Any], aids: set[str]) -> list[Turn]:
    system, messages, tools = body["system"], body["messages"], body.get("tools", [])
    if tools:
        listed = "\n".join(map(in_short if "short-tools" in aids else json.dumps, tools))
        system += f"\n\n### Tools\n\n<tools>\n{listed}\n</tools>\n\n{HOW_TO_CALL}"
    if "examples" in aids:
        messages = examples_for(tools, "look-first" in aids) + messages
    turns = [Turn("system", system)]
    for message in messages:
        if text := "\n".join(filter(None, (as_text(block, aids) for block in message["content"]))):
            turns.append(Turn(message["role"], text))
    return turns


def as_text(block: Block, aids: set[str]) -> str:
    match block["type"]:
        case "tool_use":
            call = {"name": block["name"], "arguments": block["input"]}
            return f"<tool_call>\n{json.dumps(call, ensure_ascii=False)}\n</tool_call>"
        case "tool_result":
            text = text_of(block["content"])
            text = plain(text) if "plain-results" in aids else text
            return f"<tool_response>\n{text}\n</tool_response>"
    return str(block.get("text", ""))


def in_short(tool: dict[str, Any]) -> str:
    schema = tool["input_schema"]
    first_sentence = re.split(r"(?<=\.)\s", tool["description"])[0]
    return f"{tool['name']}({', '.join(schema.get('required', []))}): {' '.join(first_sentence.split())}"


def plain(result: str) -> str:
    if re.match(r" {3}1  ", result):
        return re.sub(r"(?m)^ *\d+  ", "", result)
    return result


def sampling(body: dict[str, Any], aids: set[str]) -> dict[str, Any]:
    options: dict[str, Any] = {"temperature": 0, "preserved_tokens": ["<tool_call>", "</tool_call>"]}
    if "grammar" in aids and body.get("tools"):
        options["grammar"] = call_grammar(body["tools"])
        if not ("keep-going" in aids and must_call(body["messages"])):
            options |= {"grammar_lazy": True, "grammar_triggers": [{"type": 1, "value": "<tool_call>"}]}
    return options


def must_call(messages: list[Message]) -> bool:
    return False
