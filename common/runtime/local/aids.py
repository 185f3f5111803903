"""What helps a small model, part 1: the prompt that it reads, and the tokens that it may write.

A hosted model takes a list of tools and returns blocks. Underneath, any model only continues a
text. Here we write that text ourselves. `--aids` switches each aid on by its name in AIDS.
Part 2, steering.py, has the aids that watch the agent's work.
"""

import json
import re
from typing import Any

from common.runtime.formats.schema import without_references
from common.runtime.local.examples import examples_for
from common.runtime.local.grammar import call_grammar
from common.runtime.local.template import Turn
from common.text import shorten, text_of
from common.types import Block

AIDS = ("grammar", "short-tools", "examples", "file-names", "keep-going", "read-first", "plain-results")
CALL_NOW = "Call a tool now.]"  # A note that ends like this leaves the model no other choice.
HOW_TO_CALL = """To call a tool, reply with only this. You then get its result.
<tool_call>
{"name": <tool-name>, "arguments": <args-json-object>}
</tool_call>"""


def write_prompt(body: dict[str, Any], aids: set[str]) -> list[Turn]:
    """Calls and results become plain text, because many chat templates would leave them out."""
    system, messages, tools = body["system"], body["messages"], body.get("tools", [])
    if tools:
        listed = "\n".join(map(in_short if "short-tools" in aids else json.dumps, tools))
        system += f"\n\n### Tools\n\n<tools>\n{listed}\n</tools>\n\n{HOW_TO_CALL}"
    if "examples" in aids:
        messages = examples_for(tools, "file-names" in aids) + messages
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
    """One line for a tool, in place of its JSON schema. `?` marks an optional argument."""
    first_sentence = re.split(r"(?<=\.)\s", " ".join(tool["description"].split()))[0]
    return f"{tool['name']}({arguments(without_references(tool['input_schema']))}): {first_sentence}"


def arguments(schema: dict[str, Any]) -> str:
    listed = []
    for name, about in schema.get("properties", {}).items():
        about = about if isinstance(about, dict) else {}
        shown = name if name in schema.get("required", []) else f"{name}?"
        if "enum" in about:
            shown += f": {'|'.join(map(str, about['enum']))}"
        elif isinstance(item := about.get("items"), dict):
            shown += f": [{{{arguments(item)}}}]" if "properties" in item else ": []"
        listed.append(shown)
    return ", ".join(listed)


def plain(result: str) -> str:
    """A small model copies line numbers into files, and gets lost in a long error."""
    if re.match(r"exit=[1-9]", result):
        return shorten(result, 900)
    return re.sub(r"(?m)^(?=[ \d]{4}) *\d+  ", "", result) if re.search(r"(?m)^ {3}1  ", result) else result


def sampling(body: dict[str, Any], aids: set[str]) -> dict[str, Any]:
    """How llama.cpp chooses each token: always the likeliest one that the grammar allows."""
    tags = ["<tool_call>", "</tool_call>"]
    options: dict[str, Any] = {"temperature": 0, "preserved_tokens": tags}
    if "grammar" in aids and body.get("tools"):
        options["grammar"] = call_grammar(body["tools"])
        if not text_of(body["messages"][-1]["content"]).endswith(CALL_NOW):
            # A lazy grammar lets the model write freely, until it starts a call.
            options |= {"grammar_lazy": True, "grammar_triggers": [{"type": 1, "value": tags[0]}]}
    return options
