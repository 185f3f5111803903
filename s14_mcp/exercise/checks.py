"""The checks for exercise s14. The last one connects the official client to the learner's file."""

import sys
from typing import Any


def ask(work: Any, method: str, **params: Any) -> dict[str, Any]:
    response = work.handle({"jsonrpc": "2.0", "id": 0, "method": method, "params": params})
    assert isinstance(response, dict), f"{method} has an id, 0, so it needs a response."
    assert response.get("id") == 0, "As with a tool_result, the id says what is being answered."
    return response


def check_the_handshake(work: Any) -> None:
    """A request is answered with its id, and a notification is not answered."""
    assert ask(work, "initialize").get("result") == work.HELLO, "The result should be HELLO."
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert work.handle(notification) is None, "Nobody is waiting for a response to a notification."


def check_an_unknown_method(work: Any) -> None:
    """An unknown method gets an error, and not silence."""
    response = ask(work, "server/discover")
    assert response.get("error", {}).get("code") == -32601, f"Expected an error: {response}"
    assert "result" not in response, "A response has a result or an error, and never both."


def check_a_bad_call(work: Any) -> None:
    """A call that cannot be done gets a result that the model can read."""
    for name, arguments in ("shout", {}), ("shout", {"text": 1}), ("whisper", {"text": "hi"}):
        result = ask(work, "tools/call", name=name, arguments=arguments).get("result", {})
        assert result.get("isError"), f"{name}({arguments}) should have a result with isError."


def check_a_real_client(work: Any) -> None:
    """The official client can start your file, list its tool and call it."""
    import anyio
    from mcp import Client, StdioServerParameters, stdio_client

    async def use() -> str:
        server = StdioServerParameters(command=sys.executable, args=[work.__file__])
        with anyio.fail_after(10):
            async with Client(stdio_client(server, sys.__stderr__ or sys.stderr)) as client:
                listed = await client.list_tools()
                result = await client.call_tool(listed.tools[0].name, {"text": "hello"})
        return result.model_dump_json()

    try:
        result = anyio.run(use)
    except Exception as error:
        raise AssertionError(f"Compare your results with the task. It said: {error!r}") from None
    assert '"HELLO"' in result, f"Expected the text HELLO, and got {result}"
