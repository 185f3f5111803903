"""A solution to exercise s06."""

from collections.abc import Callable

from common.loop import agent_loop
from common.text import text_of
from common.types import Block, Message, Output

INCOMPLETE = "[Incomplete]"
TOOLS_MAY_RAISE = True  # Keep this line. It tells the checks which task you were given.


def delegate(
    prompt: str,
    ask_model: Callable[[list[Message]], list[Block]],
    tools: dict[str, Callable[..., str]],
    max_steps: int,
) -> str:
    allowed = {name: tool for name, tool in tools.items() if name != "delegate"}

    def run(call: Block) -> Output:
        if call["name"] not in allowed:
            return {"content": f"ERROR: there is no tool {call['name']}", "is_error": True}
        try:
            return {"content": allowed[call["name"]](**call["input"])}
        except Exception as error:
            return {"content": f"ERROR: {type(error).__name__}: {error}", "is_error": True}

    messages: list[Message] = [{"role": "user", "content": [{"type": "text", "text": prompt}]}]
    status = agent_loop(messages, ask_model, lambda calls: list(map(run, calls)), max_steps)
    said = [text_of(message["content"]) for message in messages if message["role"] == "assistant"]
    return said[-1] if status == "finished" else "\n".join([INCOMPLETE, *said])
