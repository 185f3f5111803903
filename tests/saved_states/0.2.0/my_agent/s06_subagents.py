"""A child runs the same loop on a fresh history, and only its answer returns.

All that an agent reads stays in its history, and is sent again at every step. So here is a tool
whose body is the loop. The child reads a great deal, and the parent gets a few lines.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from annotated_types import MinLen

from common.agent import Agent
from common.marks import LOOK_ONLY
from common.text import catalogue, shorten, text_in, wildcard
from common.tools import Args, Call, Effect, stop_if_cancelled, tool
from common.types import Output

MAX_STEPS = 50
MAX_FINDINGS = 4_000  # characters
WRAP_UP = "You are out of steps. Call no more tools: report what you found and what is left."


@dataclass(frozen=True)
class AgentType:
    """A kind of child. `explorer` is read-only, `general` is not, and the user can add more."""

    name: str
    description: str  # for the parent, which chooses by it
    prompt: str  # for the child
    tools: tuple[str, ...] = ("*",)
    denied: tuple[str, ...] = ()
    read_only: bool = False
    max_steps: int = MAX_STEPS

    def allows(self, tool: str, *aliases: str) -> bool:
        def among(patterns: tuple[str, ...]) -> bool:
            return any(wildcard(p, name) for p in patterns for name in (tool, *aliases))

        return among(self.tools) and not among(self.denied)

    def model_for(self, parents: str) -> str:
        """The parent's own model. A type from the user's files overrides this."""
        return parents


class AgentTypes:
    def __init__(self) -> None:
        self.by_name: dict[str, AgentType] = {}
        self.numbers = itertools.count(1)  # tell children of one type apart on the screen

    def named(self, name: str) -> AgentType:
        if name not in self.by_name:
            known = ", ".join(self.by_name)
            raise ValueError(f"there is no agent type {name!r}. The types are: {known}.")
        return self.by_name[name]

    def listing(self) -> str:
        types = self.by_name.values()
        return catalogue({t.name: "(read-only) " * t.read_only + t.description for t in types})


# Children do not inherit this tool, so the tree of agents has a bottom. Its effect depends on the
# types, which are not known yet, so details/subagents.py puts in `effect_of`, below.
@tool(lambda args: Effect("bookkeeping"), aliases=("Agent", "Task"))
def delegate(
    agent: Agent,
    call: Call,
    prompt: Annotated[str, MinLen(1)],
    agent_type: str = "general",
    *,
    add_stop_hook: Callable[[Agent, AgentType], None],  # SubagentStop: like Stop, but for a child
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
    # Half an answer must never look like a whole one.
    if outcome.status == "out_of_steps":
        return f"[Incomplete: it ran out of steps.]\n{last_words(child)}"
    raise RuntimeError(f"the subagent is incomplete. {outcome.problem}\n{findings(child)}")


def make_child(parent: Agent, kind: AgentType, call_id: str = "") -> Agent:
    """The child keeps the parent's gate and hooks. Its type can only take rights away."""
    child = parent.child(f"{kind.name}-{next(parent.shared(AgentTypes).numbers)}", call_id)
    child.tools = {n: tool for n, tool in child.tools.items() if kind.allows(n, *tool.aliases)}
    child.max_steps = min(parent.max_steps, kind.max_steps)
    child.model_id = kind.model_for(parent.model_id)
    child.instructions.append(kind.prompt)
    if kind.read_only:  # Taking write_file away is not enough, because bash can write too.
        child.around_tool.append(look_only)
    return child


def look_only(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """This sets `look_only` in the gate's policy. Only the gate knows what a command needs."""
    return inner(call.marked(LOOK_ONLY, "you are read-only. Report what should change instead."))


def effect_of(types: AgentTypes, args: Args) -> Effect:
    """A read-only child is one big read, so several run together.

    Any other child runs alone. Starting it asks nothing, since its own calls pass the gate.
    """
    read_only = types.named(args["agent_type"]).read_only
    return Effect("read", ".") if read_only else Effect("bookkeeping")


def last_words(child: Agent) -> str:
    """One more step, so that its effort is not lost. Any call in it gets an error."""
    so_far = findings(child)
    child.tools, child.around_turn, child.max_steps = {}, [], 1
    return child.run(WRAP_UP, child.turn.origin).answer or so_far


def findings(child: Agent) -> str:
    """For a child that cannot report: what it said and what its tools gave it."""
    texts = [text_in(block) for message in child.messages[1:] for block in message["content"]]
    return shorten("\n".join(filter(None, texts)), MAX_FINDINGS)
