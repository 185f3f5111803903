"""A grammar that allows only a valid tool call. llama.cpp skips any token that would break it.

The white space is fixed. When any white space is allowed, a small model may write tabs for ever.
"""

import json
from typing import Any

from common.runtime.formats.schema import without_references
from common.runtime.local.calls import CLOSE, OPEN

JSON = r"""
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,16})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" (value (", " value)*)? "]"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= string | number | boolean | null | array | object
"""
TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
# A line of three backticks ends the call. Only a Markdown file may hold code blocks of its own.
CODE_BLOCKS = r"""
bash ::= "bash\n```bash\n" line* "```"
write-file ::= "write_file " [^\n` ] [^\n`]* (fence line* | ".md" fence (line | block)*) "```"
fence ::= "\n```" [a-z]* "\n"
block ::= "```" [a-z]+ "\n" line* "```\n"
line ::= "`"{0,2} ([^`\n] [^\n]*)? "\n"
"""
AS_CODE = {"bash": "bash", "write_file": "write-file"}  # the rule for each of those two tools
SENTENCE = r'([^\n<`\[]{1,200} "\n")? '


def call_grammar(tools: list[dict[str, Any]], code_blocks: bool, say_first: bool) -> str:
    """With `say_first`, one line of words may come before the call."""
    forms = [
        exactly(f'{{"name": {json.dumps(tool["name"])}, "arguments": ')
        + rule_for({"properties": {}} | without_references(tool["input_schema"]))
        + exactly("}")
        for tool in tools
        if not (code_blocks and say_first and tool["name"] == "write_file")
    ]
    if code_blocks:
        forms += [AS_CODE[tool["name"]] for tool in tools if tool["name"] in AS_CODE]
    # The model may end a call in any of its usual ways, or it would be driven to write on.
    opening, closing = exactly(f"{OPEN}\n"), f'"\\n"{{0,2}} {exactly(CLOSE)}?'
    root = f"{SENTENCE if say_first else ''}{opening}({' | '.join(forms)}) {closing}"
    return f"root ::= {root}{JSON}{CODE_BLOCKS}"


def rule_for(schema: Any) -> str:
    """Limits such as `maximum` are left out. The dispatcher still checks each call in full."""
    if not isinstance(schema, dict):
        return "value"
    if schema.get("enum"):
        choices = (json.dumps(choice, ensure_ascii=False) for choice in schema["enum"])
        return f"({' | '.join(map(exactly, choices))})"
    if schema.get("anyOf"):
        return f"({' | '.join(map(rule_for, schema['anyOf']))})"
    if "items" in schema:
        item = rule_for(schema["items"])
        return f'"[" ({item} (", " {item})*)? "]"'
    if "properties" in schema:
        return rule_for_object(schema["properties"], schema.get("required", []))
    return str(schema["type"]) if schema.get("type") in TYPES else "value"


def rule_for_object(properties: dict[str, Any], required: list[str]) -> str:
    fields = {
        name: exactly(f"{json.dumps(name, ensure_ascii=False)}: ") + rule_for(schema)
        for name, schema in properties.items()
    }
    needed = ' ", " '.join(field for name, field in fields.items() if name in required)
    optional = " | ".join(field for name, field in fields.items() if name not in required)
    more = f'(", " ({optional})){{0,{len(fields)}}}' if optional else ""
    if optional and not needed:
        return f'"{{" (({optional}) {more})? "}}"'
    return f'"{{" {needed} {more} "}}"'


def exactly(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) + " "
