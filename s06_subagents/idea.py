"""A child runs the same loop on a fresh history, and only its answer returns.

Everything that an agent reads stays in its history, and is sent again at every step. So this page
adds a tool that runs a second agent, the child. The child may read many files, but its parent gets
only the few lines of the child's answer.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

from annotated_types import MinLen

from common.agent import Agent
from common.marks import LOOK_ONLY
from common.text import catalogue, shorten, text_in, wildcard
from common.tools import Args, Call, Effect, stop_if_cancelled, tool
from common.types import Outcome, Output, Turn
from s04_hooks.events import stop_event
from s06_subagents.details.models import choose_model

MAX_STEPS = 50
MAX_FINDINGS = 4_000  # characters
BRIEF = "You are a subagent. Only your final answer reaches the agent that sent you."
WRAP_UP = "You are out of steps. Call no more tools: report what you found and what is left."
READERS = ("Read", "Glob", "Grep", "Skill", "TodoWrite")


@dataclass(frozen=True)
class AgentType:
    """A kind of child. Two kinds are built in, and the user can add more in .claude/agents/."""

    name: str
    description: str  # The parent reads this to choose a type.
    prompt: str  # The child gets this in its system prompt.
    tools: tuple[str, ...] = ("*",)
    denied: tuple[str, ...] = ()
    read_only: bool = False
    max_steps: int = MAX_STEPS
    model: str = ""  # Empty means the parent's model.

    def allows(self, tool: str, *aliases: str) -> bool:
        def among(patterns: tuple[str, ...]) -> bool:
            return any(wildcard(p, name) for p in patterns for name in (tool, *aliases))

        return among(self.tools) and not among(self.denied)


EXPLORER = AgentType(
    "explorer",
    "Searches and reads, and changes nothing.",
    f"{BRIEF} Change nothing. Give the facts that were asked for, with paths and line numbers.",
    tools=(*READERS, "Bash"),
    read_only=True,
)
GENERAL = AgentType(
    "general",
    "Can also edit files and run commands.",
    f"{BRIEF} Do the task, then say what you changed and how you checked it.",
)


class AgentTypes:
    def __init__(self) -> None:
        self.by_name = {kind.name: kind for kind in (EXPLORER, GENERAL)}
        self.numbers = itertools.count(1)  # Each child gets its own number in its name.

    def named(self, name: str) -> AgentType:
        if name not in self.by_name:
            known = ", ".join(self.by_name)
            raise ValueError(f"there is no agent type {name!r}. The types are: {known}.")
        return self.by_name[name]


# code.py does not give this tool to children, so a child cannot start children of its own.
@tool(lambda args: Effect("bookkeeping"), aliases=("Agent", "Task"))
def delegate(
    agent: Agent, call: Call, prompt: Annotated[str, MinLen(1)], agent_type: str = "general"
) -> str:
    """Hand a task to a subagent, and get back only its answer. Use it for work that reads far
    more than you need to keep. It sees nothing of this conversation, so put all it needs in the
    prompt. Read-only subagents in one reply run at the same time."""
    kind = agent.shared(AgentTypes).named(agent_type)
    child = make_child(agent, kind, call.id)
    add_stop_hook(child, kind)

    outcome = child.run(prompt, agent.turn.origin)
    stop_if_cancelled(agent)
    if outcome.status == "finished":
        return outcome.answer
    # The parent must never mistake unfinished work for a finished answer.
    if outcome.status == "out_of_steps":
        return f"[Incomplete: it ran out of steps.]\n{last_words(child)}"
    raise RuntimeError(f"the subagent is incomplete. {outcome.problem}\n{findings(child)}")


def make_child(parent: Agent, kind: AgentType, call_id: str = "") -> Agent:
    """The child keeps the parent's gate and hooks. Its type can remove rights, but adds none."""
    child = parent.child(f"{kind.name}-{next(parent.shared(AgentTypes).numbers)}", call_id)
    child.tools = {n: tool for n, tool in child.tools.items() if kind.allows(n, *tool.aliases)}
    child.max_steps = min(parent.max_steps, kind.max_steps)
    child.model_id = choose_model(kind.model, parent.model_id)
    child.instructions.append(kind.prompt)
    if kind.read_only:  # Taking write_file away is not enough, because bash can write too.
        child.around_tool.append(look_only)
    return child


def look_only(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """With this mark on a call, the gate refuses any change, as it does in plan mode."""
    return inner(call.marked(LOOK_ONLY, "you are read-only. Report what should change instead."))


def add_stop_hook(child: Agent, kind: AgentType) -> None:
    """A SubagentStop hook can send a child back to work, as a Stop hook does for the parent."""
    fields = {"agent_type": kind.name, "agent_transcript_path": str(child.conversation.path)}

    def subagent_stop(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
        return stop_event(agent, inner, turn, "SubagentStop", subject=kind.name, fields=fields)

    child.around_turn.append(subagent_stop)


def last_words(child: Agent) -> str:
    """Give the child one more step, in which any call fails, so that it reports what it found."""
    so_far = findings(child)
    child.tools, child.around_turn, child.max_steps = {}, [], 1
    return child.run(WRAP_UP, child.turn.origin).answer or so_far


def findings(child: Agent) -> str:
    """What the child said and what its tools returned, for when the child cannot report."""
    texts = [text_in(block) for message in child.messages[1:] for block in message["content"]]
    return shorten("\n".join(filter(None, texts)), MAX_FINDINGS)


def offer_types(agent: Agent) -> None:
    """Finish the tool `delegate` at the start, when the user's own types have been loaded."""
    types = agent.shared(AgentTypes)

    def effect(args: Args) -> Effect:
        # A read-only child counts as a read, so several such children run at the same time.
        # Other children start without approval, because the gate checks each call that they make.
        read_only = types.named(args["agent_type"]).read_only
        return Effect("read", ".") if read_only else Effect("bookkeeping")

    about = {
        name: f"(read-only) {kind.description}" if kind.read_only else kind.description
        for name, kind in types.by_name.items()
    }
    if offered := agent.tools.get(delegate.name):  # A deny rule may have removed the tool.
        description = f"{offered.description} The types:\n{catalogue(about)}"
        agent.add_tools(replace(offered, description=description, effect=effect))
