"""The checks for exercise s14. The last one connects the official client to the learner's file."""

import json
import sys
from tempfile import TemporaryFile
from typing import Any, TextIO

from course.exercises.checking import Unmet, about, require, starts_a_process


def send(work: Any, message: dict[str, Any]) -> Any:
    expected = f"no exception, since it would end the server. The message: {json.dumps(message)}"
    try:
        return work.handle(message)
    except Exception as error:
        raise Unmet(expected, f"`handle` raised {type(error).__name__}.") from None


def respond(work: Any, request: dict[str, Any]) -> dict[str, Any]:
    """The response, as a client would read it."""
    sent, id = json.dumps(request), request["id"]
    response = send(work, request)
    why = "Only a message with no id is a notification. 0 is an id too." if response is None else ""
    happened = f"you returned {response!r}."
    require(isinstance(response, dict), f"a dict in response to {sent}.", happened, why)
    try:
        read: dict[str, Any] = json.loads(json.dumps(response))
    except (TypeError, ValueError) as error:
        raise Unmet("a response that can be sent as JSON.", f"{happened} {error}.") from None
    require(read.get("jsonrpc") == "2.0", 'each response has "jsonrpc": "2.0".', happened)
    why = "As with a tool_result, the id says what is being answered."
    require(read.get("id") == id, f"the response has the request's id, {id!r}.", happened, why)
    one = ("result" in read) != ("error" in read)
    require(one, 'a response has a "result" or an "error", and never both.', happened)
    return read


def ask(work: Any, method: str, **params: Any) -> dict[str, Any]:
    return respond(work, {"jsonrpc": "2.0", "id": 0, "method": method, "params": params})


def called(work: Any, name: str, **arguments: Any) -> tuple[str, bool]:
    """A call's text, and whether it is marked as an error."""
    match response := ask(work, "tools/call", name=name, arguments=arguments):
        case {"result": {"content": [{"type": "text", "text": str(text)}, *_]} as result}:
            return text, bool(result.get("isError"))
    shape = '{"content": [{"type": "text", "text": ...}]}'
    raise Unmet(
        f'for {name} with the arguments {arguments}, a "result" like {shape}.',
        f"you returned {response!r}.",
        'An "error" is for the client. The model reads only results.' * ("error" in response),
    )


@about("handle")
def check_the_handshake(work: Any) -> None:
    """A request is answered with its id, and a notification is not answered."""
    response = ask(work, "initialize")
    expected = '"initialize" has the result HELLO.'
    require(response.get("result") == work.HELLO, expected, f"you returned {response!r}.")
    respond(work, {"jsonrpc": "2.0", "id": "first", "method": "initialize", "params": {}})
    for method in "notifications/initialized", "notifications/cancelled":
        got = send(work, {"jsonrpc": "2.0", "method": method})
        why = "Nobody is waiting for a response to it."
        require(got is None, f"None for {method}, which has no id.", f"you returned {got!r}.", why)


@about("handle")
def check_an_unknown_method(work: Any) -> None:
    """An unknown method gets an error, and not silence."""
    for method in "server/discover", "prompts/list":
        match response := ask(work, method):
            case {"error": {"code": -32601, "message": str()}}:
                continue
        expected = f'for {method}, an "error" with the "code" -32601, and a "message" in words.'
        raise Unmet(expected, f"you returned {response!r}.")


@about("handle")
def check_the_tool(work: Any) -> None:
    """The tool is listed, and a call gives the text in capitals."""
    response = ask(work, "tools/list")
    expected = '"tools/list" has the result {"tools": [SHOUT]}.'
    listed = response.get("result")
    listed = listed.get("tools") if isinstance(listed, dict) else None
    require(listed == [work.SHOUT], expected, f"you returned {response!r}.")
    text, failed = called(work, "shout", text="Good day")
    require(text == "GOOD DAY", "the text 'GOOD DAY' for 'Good day'.", f"you gave {text!r}.")
    require(not failed, "a call that works is no error.", 'its "isError" is true.')


@about("handle")
def check_a_bad_call(work: Any) -> None:
    """A call that cannot be done gets a result that the model can read."""
    for case, (text, failed) in {
        "shout with no text": called(work, "shout"),
        "whisper, which is no tool of yours": called(work, "whisper", text="hi"),
    }.items():
        expected = f'"isError": True in the result, for {case}.'
        require(failed, expected, f"it is not there, so the model takes {text!r} for the answer.")
        require(text.strip(), f"the text says what is wrong, for {case}.", "it is empty.")
    text, failed = called(work, "shout", text=1)  # To refuse it or to convert it are both fair.
    expected = "for the number 1 as the text, \"isError\": True, or else '1'."
    require(failed or text == "1", expected, f"you gave {text!r}, as a success.")


@starts_a_process
@about("handle")
def check_a_real_client(work: Any) -> None:
    """The official client can start your file, list its tool and call it."""
    import anyio
    from mcp import Client, StdioServerParameters, stdio_client

    async def use(log: TextIO) -> str:
        server = StdioServerParameters(command=sys.executable, args=[work.__file__])
        with anyio.fail_after(10):
            async with Client(stdio_client(server, log)) as client:
                listed = await client.list_tools()
                result = await client.call_tool(listed.tools[0].name, {"text": "hello"})
        return result.model_dump_json()

    with TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            result = anyio.run(use, log)
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            log.seek(0)
            printed = "".join(log.readlines()[-4:]).rstrip()
            raise Unmet(
                "the client gets a response to each request.",
                f"it gave up: {str(error) or type(error).__name__}."
                + (f" Your program's last words:\n{printed}" if printed else ""),
                'Only "tools/call" is sure to have "params". Keep the loop at the end of the file '
                "as it was, and print nothing else: stdout is the connection.",
            ) from None
    require('"HELLO"' in result, "the text 'HELLO' for 'hello'.", f"the client got {result}.")
