"""`--model you`: the wire leads to the user, who reads each request and writes its reply."""

import json
import re
import secrets
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

from common.formats.schema import read_arguments
from common.formats.typed import ASK_FOR_JSON
from common.formats.usage import estimate
from common.ports import Request, Response, Suggest, Wire
from common.runtime.wires.person_form import Form
from common.runtime.wires.person_view import View, unseen
from common.text import text_of
from common.types import Block, Halt

YOU = "you"
HELP = """You are the model now. Reply with one of these; Tab completes.
  TOOL             call it, and be asked for each argument
  TOOL TEXT        the same, with TEXT as its first argument: read_file app.py
  call TOOL JSON   the same in one line, with the arguments as a JSON object
  ... +            end a call with + to put another call in the same reply
  any other text   your answer, which ends the turn
  /all   show all that you were sent, uncut        ?   this help"""
CALL = re.compile(r"(call\s+)?([^\s{]+)\s*(.*?)(\s\+)?", re.S)
SENTENCE = re.compile(r"(is|was|has|had|can|did|does|says|said|failed)\b")  # as in "bash is hard"


class PersonWire(Wire):
    def __init__(self) -> None:
        self.view, self.helped = View(), False
        self._one_at_a_time = Lock()  # Children may ask together, and there is only one of you.

    def send(self, request: Request) -> Response:
        with self._one_at_a_time:
            content = Typing(request, self.view).reply(self._opening(request))
        request.screen.stream(text_of(content))
        reason = "tool_use" if content[0]["type"] == "tool_use" else "end_turn"
        return {"content": content, "stop_reason": reason, "usage": estimate(request.body, content)}

    def _opening(self, request: Request) -> str:
        if request.aside:
            role = request.body["system"].partition(". ")[0].rstrip(".")
            return f"{role}. This is a side call, with no tools and no history. Enter skips it."
        helped, self.helped = self.helped, True
        return "" if helped else HELP


class Typing:
    """One reply, read line by line."""

    def __init__(self, request: Request, view: View) -> None:
        self.request, self.view = request, view
        self.tools = {tool["name"]: tool["input_schema"] for tool in request.body.get("tools", [])}
        self.who = "model (side call)" if request.aside else "model"
        self.who += f" [{request.sender}]" if request.sender else ""
        self.form = Form(lambda label, words: self.read(f"  {label}: ", partial(starting, words)))
        self.to_show: list[Callable[[], None]] = []

    def reply(self, opening: str) -> list[Block]:
        wanted = answer_schema(self.request)
        self.to_show.append(partial(self.view.show, self.request))
        self.tell(opening)
        if wanted:
            self.tell("An answer in JSON is wanted. /form asks for it piece by piece.")
        calls: list[Block] = []
        while True:
            line = self.read(f"{self.who}{' +' if calls else ''}> ", self.suggest).strip()
            if line in ("?", "/help"):
                self.tell(HELP)
            elif line == "/all":
                self.to_show.append(partial(View(whole=True).show, self.request))
            elif line == "/form" and wanted:
                return [text(json.dumps(self.form.fill(wanted), ensure_ascii=False))]
            elif found := self.as_call(line):
                calls.append(found)
                if not line.endswith(" +"):
                    return calls
            elif line and not calls:
                return [text(line)]
            elif line:
                self.tell("Your reply has a call already. Add another, or press Enter to send it.")
            elif calls:
                return calls
            elif self.request.aside:
                raise Halt("empty", "You skipped this side call.")

    def as_call(self, line: str) -> Block | None:
        """A mistake is not ours to catch. The dispatcher answers it, as it would a model's."""
        if not self.tools or not (found := CALL.fullmatch(line)):
            return None
        said_call, name, given, _ = found.groups()
        given = "" if given == "+" else given
        if not said_call and (name not in self.tools or SENTENCE.match(given)):
            return None
        if name in self.tools and not given:
            args = self.form.fill(self.tools[name])
        elif not said_call and not given.startswith("{"):
            args = self.form.fill_rest(self.tools[name], given)
        else:
            args = read_arguments(given)
        return {
            "type": "tool_use",
            "id": f"you_{secrets.token_hex(3)}",
            "name": name,
            "input": args,
        }

    def suggest(self, typed: str) -> list[str]:
        if not (found := re.fullmatch(r"((?:call )?)(\S+) (.*)", typed)) or found[2] == "call":
            prefix = "call " if typed.startswith("call ") else ""
            return starting([prefix + name for name in self.tools], typed)
        start = re.fullmatch(r'(|\{\s*|.*,\s*)("?\w*)', found[3])
        if not start or found[2] not in self.tools:
            return []
        before, word = typed.removesuffix(start[2]) + ("" if start[1] else "{"), start[2].strip('"')
        names = starting(list(self.tools[found[2]].get("properties", {})), word)
        return [f'{before}"{name}": ' for name in names if f'"{name}":' not in typed]

    def tell(self, words: str) -> None:
        if words:
            self.to_show.append(partial(self.request.display.note, words))

    def read(self, label: str, suggest: Suggest) -> str:
        def show() -> None:
            while self.to_show:
                self.to_show.pop(0)()

        line = self.request.display.read(show, label, self.request.cancel, suggest)
        if line is None or line.strip() in ("/exit", "/quit"):
            raise Halt("cancelled", "Interrupted. You are the user again.")
        return line


def answer_schema(request: Request) -> dict[str, Any]:
    """The schema that the answer must fit, if a prompt has given one."""
    said = text_of([*request.body["messages"][0]["content"], *unseen(request.body["messages"])])
    found = re.findall(rf"{re.escape(ASK_FOR_JSON)}\n(.*)", said)
    return read_arguments(found[-1]) if found else {}


def starting(lines: list[str], typed: str) -> list[str]:
    return [line for line in lines if line.startswith(typed)]


def text(words: str) -> Block:
    return {"type": "text", "text": words}
