"""A grammar that allows only a well-formed reply. llama.cpp skips any token that would break it.

The white space is fixed. When any white space is allowed, a small model may write tabs for ever.
"""

import json
from typing import Any

from common.formats.schema import without_references
from common.local.replies import ACTION, ANSWER, CLOSE, NEXT, OPEN
from common.local.shapes import Shapes, shapes_in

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
# Three backticks end the call. Only a Markdown file may hold code blocks of its own. A file's block
# cannot be marked as bash, because the model would then write a command into the file.
CODE_BLOCKS = r"""
command ::= "\n```bash\n" ("`"{0,2} [^`])+ "```"
file ::= " " [^\n`"{ ] [^\n`"]* (fence line* | ".md\n```markdown\n" (line | block)*) "```"
fence ::= ("\n```" | ".py\n```python") "\n"
block ::= "```" [a-z]+ "\n" line* "```\n"
line ::= "`"{0,2} ([^`\n] [^\n]*)? "\n"
"""
WORDS = r"""
words ::= [^\n]{1,240} "\n"
answer ::= [^ \n<] .*
"""


def reply_grammar(tools: list[dict[str, Any]], starts: list[str], plain: bool) -> str:
    """`starts` are the ways in which the reason may begin. With none, there is no reason.

    The grammar holds from the first token, so it needs no token that only some models have.
    """
    shapes = shapes_in(tools)
    forms = [call_form(tool, shapes, plain) for tool in tools]
    forms.append(f"{exactly(ANSWER) if plain else ''}answer")
    reason = f"{exactly(NEXT)}words " if starts else ""
    if starts and NEXT not in starts:
        reason = f"({' | '.join(map(exactly, starts))}) words {reason}"
    return f"root ::= {reason}({' | '.join(forms)}){WORDS}{JSON}{CODE_BLOCKS}"


def call_form(tool: dict[str, Any], shapes: Shapes, plain: bool) -> str:
    name = tool["name"]
    arguments = rule_for({"properties": {}} | without_references(tool["input_schema"]))
    if not plain:
        start = f'{OPEN}\n{{"name": {json.dumps(name)}, "arguments": '
        return exactly(start) + arguments + exactly(f"}}\n{CLOSE}")
    rule = f'" " {arguments}'
    if shapes.shell and shapes.shell.name == name:
        rule = f"(command | {rule})"
    if shapes.write and shapes.write.name == name:
        rule = "file"
    # A line break may follow a call, or the model would be driven to write on.
    return f'{exactly(ACTION + name)}{rule} "\\n"{{0,2}}'


def rule_for(schema: Any) -> str:
    """Most limits are left out. The dispatcher still checks each call in full."""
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
    if schema.get("type") == "integer" and schema.get("minimum") == 1:
        return "[1-9] [0-9]{0,15} "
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
