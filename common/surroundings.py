"""All of an agent that the loop does not need: where it is, and what its user is offered."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Self

from common.marks import APPROVED
from common.ports import Display
from common.runtime.client.model import Model
from common.runtime.saved.conversation import Conversation
from common.runtime.start.flags import standard_flags
from common.runtime.system.commands import Process, start_command
from common.tools import Call
from common.types import Outcome

NOWHERE = Path(os.devnull)


class Surroundings:
    def __init__(self) -> None:
        # What `build` cannot know. Until `opened` fills these in, nothing is sent, shown or saved.
        self.model, self.model_id = Model(), ""
        self.display = Display()
        self.conversation = Conversation(NOWHERE, {}, self.display.warn)
        self.workspace = Path()  # where tools act
        self.project = Path()  # whose settings apply; differs from the workspace only in a worktree
        self.home = NOWHERE  # ONELOOP_HOME, where all state is kept
        self.store = NOWHERE  # this project's folder in it
        self.user_home = NOWHERE  # where the user's own settings are; a demo has an empty one

        # How tools reach the machine.
        self.start_command: Callable[[Self, str], Process] = start_command
        self.env: dict[str, str] = {}  # more variables for commands, hooks and servers
        self.read_only_roots: list[Path] = []  # folders outside the workspace that may be read
        self.command_output = 10_000  # bytes kept from each end of a command's stdout and stderr

        # What the user is offered.
        self.flags = standard_flags()
        self.options = self.flags.parse_args([])
        self.slash_commands: dict[str, Callable[[Self, str], Outcome | None]] = {}
        self.one_offs: dict[str, Callable[[Self], Outcome]] = {}  # by flag: work in place of -p
        self.warnings: dict[str, str] = {}  # shown at the start; by topic, so one can be lifted
        self.on_start: list[Callable[[Self], None]] = []
        self.on_leave: list[Callable[[Self], None]] = []  # when the user ends a conversation
        self.on_resume: list[Callable[[Self], None]] = []  # when they take up a saved one later
        self.on_close: list[Callable[[Self], None]] = []

    def folders(self, kind: str) -> list[Path]:
        """Where any call with this kind of effect may go."""
        extra = self.read_only_roots if kind == "read" else []
        return [folder.resolve() for folder in (self.workspace, *extra)]

    def reach(self, call: Call) -> list[Path]:
        """Where this one call may go."""
        approved = [call.marks[APPROVED]] if APPROVED in call.marks else []
        return self.folders(call.effect.kind) + approved
