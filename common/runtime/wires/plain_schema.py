"""A JSON schema, said again in the few keywords that Gemini and Ollama accept.

The result may allow more than the schema does. A tool still checks each call in full.
"""

import json
from typing import Any

Json = dict[str, Any]
ANY_VALUE = {"anyOf": [{"type": kind} for kind in ("string", "number", "boolean", "object")]}
JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


def plain(schema: Any) -> Json:
    schema = merged(schema)
    if isinstance(schema.get("type"), list):
        rest = {key: value for key, value in schema.items() if key != "description"}
        choices = [rest | {"type": kind} for kind in schema["type"]]
    else:
        choices = schema.get("anyOf") or schema.get("oneOf") or []
    if not choices or ("properties" in schema and schema.get("type") == "object"):
        return one_type(schema)
    others = [plain(choice) for choice in choices if merged(choice).get("type") != "null"]
    result: Json = {"anyOf": others} if len(others) > 1 else (others or [{"type": "string"}])[0]
    if len(others) < len(choices):
        result["nullable"] = True
    return described(result, schema.get("description", ""))


def merged(schema: Any) -> Json:
    """The schema with the parts of its `allOf` folded in. `true` is a schema too."""
    if not isinstance(schema, dict):
        return {}
    whole: Json = {}
    for part in [*map(merged, schema.get("allOf", [])), schema]:
        properties = whole.get("properties", {}) | part.get("properties", {})
        required = [*whole.get("required", []), *part.get("required", [])]
        whole |= part | ({"properties": properties, "required": required} if properties else {})
    return whole


def one_type(schema: Json) -> Json:
    values = [schema["const"]] if "const" in schema else schema.get("enum", [])
    values = [value for value in values if value is not None]
    kind = schema.get("type") or (JSON_TYPES.get(type(values[0])) if values else None)
    result: Json = {"type": kind} if kind else dict(ANY_VALUE)
    if properties := schema.get("properties"):
        result = {"type": "object", "properties": {k: plain(v) for k, v in properties.items()}}
        if required := [name for name in properties if name in schema.get("required", [])]:
            result["required"] = required
    elif kind == "array":
        result["items"] = plain(schema.get("items"))
    elif values and all(isinstance(value, str) for value in values):
        result["enum"] = values
    elif values:  # Only strings may be in an enum.
        result["description"] = f"One of: {json.dumps(values)}."
    return described(result, schema.get("description", ""))


def described(schema: Json, description: str) -> Json:
    text = f"{description} {schema.get('description', '')}".strip()
    return schema | {"description": text} if text else schema
