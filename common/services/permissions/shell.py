"""Taking a command line apart. We understand words joined by && || ; and |, and little more."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from common.runtime.system.commands import MAX_COMMAND, TOO_LONG
from common.runtime.system.current import SYSTEM
from common.services.permissions.rules import Part

if TYPE_CHECKING:
    from tree_sitter import Node

JOINTS = {"program", "list", "pipeline", "redirected_statement", "&&", "||", ";", "|", "|&"}
QUOTED = r"""'[^']*'|"(?:[^"$`\\]|\\[^$`\n])*"|\\[^\n\r]"""
# Words in which nothing expands but wildcards and ~/. Braces are in `HEAD@{1}` and `find`'s `{}`.
PLAIN_WORDS = re.compile(
    r"(?:[\w@%+=:,./^ \t*?\[\]!-]|(?<=\w)~|(?<= )~(?![^/ ])|(?<=[@^])\{[\w-]*\}|\{\}"
    f"|{QUOTED})*"
)
WORD = re.compile(rf"(?:{QUOTED}|[^ \t])+")
DISCARDS = re.compile(r"(\d?>>?|&>|<) */dev/null|\d?>&[12]")  # redirects that touch no file
READS = re.compile(r"< *[\w./-]+")
SHELLS = {"bash", "sh", "zsh", "dash", "eval"}
# Each of these runs the words after it as another command.
WRAPPERS = SHELLS | {
    *("builtin", "command", "coproc", "doas", "env", "exec", "ionice", "nice", "nohup"),
    *("setsid", "stdbuf", "sudo", "time", "timeout", "watch", "xargs", "busybox", "chroot"),
    *("chrt", "flock", "parallel", "strace", "su", "taskset", "unshare"),
}
# Each of these does so after one of these words.
RUNNERS = {
    "find": {"-exec", "-execdir", "-ok", "-okdir"},
    "fd": {"-x", "-X", "--exec", "--exec-batch"},
    "git": {"foreach", "--exec"},
}
# Each of these changes what the words after it mean.
MOVERS = {"pushd", "popd", "source", ".", "alias", "hash", "set", "shopt", "trap"}
SETS_A_VARIABLE = ("for_statement", "variable_assignment")
HOLDS_WORDS = (*SETS_A_VARIABLE, "unary_expression", "binary_expression")
MAX_NESTING = 3  # of shells inside shells
MAX_WRAPPED = 20  # words after a wrapper that may be the command's name


@dataclass
class Command(Part):
    patterns: list[str] = field(default_factory=list)  # for each word: its wildcard form, or ""
    chain: int = -1  # It runs only if each earlier command with this number has succeeded.


@dataclass
class Line:
    parts: list[Command] = field(default_factory=list)  # all that we can find, however deep
    redirects: list[tuple[str, str]] = field(default_factory=list)  # "read" or "edit", and a path
    unknown: str = ""  # the first thing in it that we do not understand
    hides_a_name: bool = False  # it may run a command that is not in `parts`
    written: list[Command] = field(default_factory=list)  # the parts that the shell itself starts
    variables: set[str] = field(default_factory=set)  # those that it uses and does not set
    other_words: list[str] = field(default_factory=list)  # in loops, tests and assignments

    def is_spelt_out(self, part: Command) -> bool:
        """Whether the shell starts this command with just the words that we see."""
        is_written = any(part.text == each.text for each in self.written)
        return is_written and bool(PLAIN_WORDS.fullmatch(part.text))


def parse(command: str, nesting: int = 0) -> Line:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    if len(command) > MAX_COMMAND:
        raise ValueError(TOO_LONG)
    root = Parser(Language(tree_sitter_bash.language())).parse(command.encode()).root_node
    line = Line(unknown=first_unknown(root, command), hides_a_name=root.has_error)
    assigned: set[str] = set()
    for node in walk(root):
        around = node.parent.type if node.parent else ""
        if node.type == "variable_name" and not text(node).isdecimal():
            (assigned if around in SETS_A_VARIABLE else line.variables).add(text(node))
        elif around in HOLDS_WORDS and node.is_named and node.type != "do_group":
            line.other_words.append(unquote(node))
        if node.type in ("command", "declaration_command", "unset_command"):
            plain = not line.unknown
            words, patterns = words_of(node, plain), map(pattern_of, raw_words(node, plain))
            line.parts.append(Command(text(node), words, list(patterns), chain_of(node)))
        elif node.type == "command_name":
            name = text(node)
            line.hides_a_name |= not PLAIN_WORDS.fullmatch(name) or bool(pattern_of(name))
        elif node.type == "heredoc_body":  # The parser misses some substitutions in these.
            is_quoted = node.parent and re.match(r"""\d*<<-? *['"\\]""", text(node.parent))
            line.hides_a_name |= not is_quoted and ("`" in text(node) or "$(" in text(node))
        elif node.type == "file_redirect" and (ends := node.children_by_field_name("destination")):
            if not DISCARDS.fullmatch(text(node)):
                line.redirects.append(("edit" if ">" in text(node) else "read", unquote(ends[0])))
            if line.parts:  # In `git >f push`, the parser gives `push` to the redirect.
                line.parts[-1].words += map(unquote, ends[1:])

    line.parts = [part for part in line.parts if part.words]
    line.written = list(line.parts)
    line.variables -= assigned | {w for p in line.parts if p.words[0] == "read" for w in p.words}
    for part in line.written:
        name = SYSTEM.program_name(part.words[0])
        wraps = name in WRAPPERS or bool(RUNNERS.get(name, set()) & set(part.words))
        wraps &= part.words[:2] != ["command", "-v"]  # That only says where it is.
        if wraps or part.words[0] in MOVERS:
            line.unknown = line.unknown or f"`{part.words[0]}`"
        if wraps:
            unwrap(part.words, line, nesting)
        line.hides_a_name |= name == "git" and any(w.startswith("alias.") for w in part.words)
    if line.hides_a_name:
        line.unknown = line.unknown or "a command whose name we cannot tell"
    return line


def unwrap(words: list[str], line: Line, nesting: int) -> None:
    """We do not know each wrapper's options, so any later word may be where its command starts."""
    runs = RUNNERS.get(SYSTEM.program_name(words[0]))
    for start in range(1, len(words)):
        if words[start - 1] in runs if runs else start < MAX_WRAPPED:
            rest = words[start:]
            line.parts.append(Command(shlex.join(rest), rest, list(map(pattern_of, rest))))
    if {*SHELLS, "git", "su", "watch"} & set(map(SYSTEM.program_name, words)):
        line.hides_a_name |= nesting == MAX_NESTING
        for word in words[1:] if nesting < MAX_NESTING else []:
            inner = parse(word, nesting + 1)
            line.parts += inner.parts
            line.redirects += inner.redirects
            line.hides_a_name |= inner.hides_a_name


def chain_of(command: Node) -> int:
    """Where its statement starts, if only && and | join that, and no `cd` in it is in a pipe."""
    statement = command
    while statement.parent and statement.parent.parent:
        statement = statement.parent
    for node in walk(statement, stop_at="command"):
        if node.type == "||" or (node.type == "pipeline" and has_cd(node)):
            return -1
    return statement.start_byte


def has_cd(node: Node) -> bool:
    return any(inner.type == "command_name" and unquote(inner) == "cd" for inner in walk(node))


def pattern_of(word: str) -> str:
    """A word as a pattern for fnmatch, or "" if it has no wildcard. It may match more than bash."""
    if not re.search(r"[*?\[]", re.sub(QUOTED, "", word)):
        return ""

    def literally(quoted: re.Match[str]) -> str:
        return re.sub(r"[*?\[\]]", "?", unquoted(quoted[0]))

    return re.sub(r"\[(?![a-z0-9-]+\])[^/]*\]", "*", re.sub(QUOTED, literally, word))


def first_unknown(root: Node, command: str) -> str:
    """List what is safe, not what is dangerous: then what we never thought of asks too."""
    if root.has_error:
        return "syntax that does not parse"
    between = bytearray(command.encode())
    for node in walk(root, stop_at="command file_redirect"):
        if node.type == "command":
            for child in walk(node):
                if child.type.endswith(("substitution", "expansion", "assignment", "redirect")):
                    return f"a {child.type.replace('_', ' ')}"
            if not PLAIN_WORDS.fullmatch(text(node)):
                return "a special character"
        elif node.type.endswith("redirect"):
            if not DISCARDS.fullmatch(text(node)) and not READS.fullmatch(text(node)):
                return "a redirect"
        elif node.type not in JOINTS:
            return f"`{node.type}`"
        if node.type not in JOINTS or not node.children:
            between[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
    # The parser skips some characters that bash does not, such as a carriage return.
    return "an unusual space or line break" if between.strip(b" \t\n") else ""


def walk(root: Node, stop_at: str = "") -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if node.type not in stop_at.split():
            waiting += reversed(node.children)


def words_of(command: Node, plain: bool) -> list[str]:
    return [unquoted(word) for word in raw_words(command, plain)]


def raw_words(command: Node, plain: bool) -> list[str]:
    if plain:  # The parser splits `==x` in two, which bash does not.
        return WORD.findall(text(command))
    skipped = ("redirect", "assignment") if command.type == "command" else ("redirect",)
    return [text(child) for child in command.children if not child.type.endswith(skipped)]


def text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def unquote(node: Node) -> str:
    return unquoted(text(node))


def unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
