"""Stands where the tree_sitter package would. The same bash grammar parses, as WebAssembly."""

import json
from typing import Any

import page

from website.in_browser.threads import result_of


class Node:
    def __init__(self, found: dict[str, Any], source: bytes, parent: "Node | None") -> None:
        self.type, self.field, self.has_error = found["type"], found["field"], found["hasError"]
        self.start_byte, self.end_byte = found["start"], found["end"]
        self.text, self.parent = source[self.start_byte : self.end_byte], parent
        self.children = [Node(child, source, self) for child in found["children"]]

    def children_by_field_name(self, name: str) -> list["Node"]:
        return [child for child in self.children if child.field == name]


class Parser:
    def __init__(self, language: None) -> None:
        self.root_node: Node | None = None

    def parse(self, source: bytes) -> "Parser":
        tree = json.loads(result_of(page.parseBash(source.decode())))
        self.root_node = Node(tree, source, None)
        return self


def language(*_: None) -> None:
    """There is only one."""


Language = language
