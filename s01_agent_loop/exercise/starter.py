"""Exercise s01: write the loop. Close common/loop.py first.

ask_model(messages) returns a reply, which is a list of blocks such as
    {"type": "text", "text": "Let me look."}
    {"type": "tool_use", "id": "toolu_01", "name": "bash", "input": {"command": "ls"}}

run_tools(calls) takes a list of tool_use blocks and returns one output for each, such as
    {"content": "app.py"}   or   {"content": "ERROR: ...", "is_error": True}

A message is {"role": "user" or "assistant", "content": a list of blocks}. A result is an output
with two more keys: "type": "tool_result", and "tool_use_id".

Append to `messages` as you go. Return "finished" when a reply calls no tool, or "out_of_steps"
once you have asked the model max_steps times. Keep the three invariants:
    1. The reply is appended before its tools run.
    2. Each call gets exactly one result, with its id.
    3. There is always an exit.

Check your work with: oneloop check s01
"""

from collections.abc import Callable

from common.types import Block, Message, Output


def agent_loop(
    messages: list[Message],
    ask_model: Callable[[list[Message]], list[Block]],
    run_tools: Callable[[list[Block]], list[Output]],
    max_steps: int,
) -> str:
    raise NotImplementedError
