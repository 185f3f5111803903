"""A solution to exercise s01."""

from collections.abc import Callable

from common.types import Block, Message, Output


def agent_loop(
    messages: list[Message],
    ask_model: Callable[[list[Message]], list[Block]],
    run_tools: Callable[[list[Block]], list[Output]],
    max_steps: int,
) -> str:
    for _ in range(max_steps):
        reply = ask_model(messages)
        messages.append({"role": "assistant", "content": reply})

        calls = [block for block in reply if block["type"] == "tool_use"]
        if not calls:
            return "finished"

        results = []
        for call, output in zip(calls, run_tools(calls), strict=True):
            results.append({"type": "tool_result", "tool_use_id": call["id"], **output})
        messages.append({"role": "user", "content": results})
    return "out_of_steps"
