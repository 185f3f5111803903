"""The baseline: s01's bare.py, with its step cap lifted."""

from anthropic import Anthropic

from common.loop import agent_loop
from common.types import Message
from s01_agent_loop import bare

if __name__ == "__main__":
    vars(bare)["client"] = Anthropic()
    messages: list[Message] = [{"role": "user", "content": [{"type": "text", "text": "Go."}]}]
    agent_loop(messages, bare.ask_model, lambda calls: list(map(bare.run_tool, calls)), 10_000)
