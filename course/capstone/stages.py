"""The capstone's ten checks. Each one's brief is in briefs.toml, and states all that it tests."""

import json
from contextlib import suppress
from random import randint

from common.text import text_in
from course.capstone.bench import Bench, is_result, word
from course.exercises.checking import require
from oneloop.offline.script import Failure, Reply, Seen, Step, call


def one_request(bench: Bench) -> None:
    first, second = f"Chào {word()}.", word()
    bench.run([first, second])
    require(bench.prompt in bench.sent(0), "the request holds the prompt.", "it does not.")
    model = bench.api.requests[0]["model"]
    require(model == bench.model, f"the model is MODEL_ID, {bench.model}.", f"it is {model}.")
    bench.prints(first)
    bench.prints(second)


def the_loop(bench: Bench) -> None:
    notes, answer, code = [word() for _ in range(randint(2, 4))], word(), randint(2, 99)
    for number, note in enumerate(notes):
        bench.write(f"note{number}.txt", note)
    reads = [["I will look.", call("bash", command=f"cat note{n}.txt")] for n in range(len(notes))]
    fails = call("bash", command=f"cat note0.txt >&2; exit {code}")
    bench.run(*reads, fails, answer)
    bench.offers("bash", "command")
    for number, note in enumerate(notes):
        is_result(bench.results(number + 1)[0], f"`cat note{number}.txt`", "exit=0", note)
    last = bench.results(-1)[0] | {"is_error": False}  # The brief allows either value here.
    is_result(last, "a command that writes to stderr and fails", f"exit={code}", notes[0])
    whole = all(text in bench.sent(-1) for text in [bench.prompt, *notes, "I will look."])
    require(whole, "each request holds the whole history.", "the last one lacks some of it.")
    bench.prints(answer)


def several_calls(bench: Bench) -> None:
    note = word()
    _, unknown, no_argument, last = bench.use(
        call("bash", command=f"sleep 0.2; echo {note} > order.txt"),
        call(word(), command="echo ran > unknown.txt"),
        call("bash"),
        call("bash", command="cat order.txt"),
    )
    is_result(unknown, "a tool that does not exist", error=True)
    bench.has("unknown.txt", None, "The call named another tool, so bash must not run it.")
    is_result(no_argument, "a call with no arguments", error=True)
    is_result(last, "the last call, which reads what the first wrote,", note)


def limits(bench: Bench) -> None:
    cap = randint(2, 5)
    forever = [call("bash", command="echo again")] * cap
    bench.run(*forever, flags=["--max-steps", str(cap)], succeeds=False)

    (slow,) = bench.use(call("bash", command="sleep 20; echo late"), flags=["--timeout", "1"])
    waited = bench.api.times[1] - bench.api.times[0]
    require(waited < 12, "the command is stopped after 1 s.", f"you waited {waited:.0f} s.")
    is_result(slow, "a command that ran out of time", error=True)

    half = call("bash", command="echo ran > cut.txt")
    bench.run(Reply([half, "And then"], stop_reason="max_tokens"), succeeds=False)
    bench.has("cut.txt", None, "The reply was cut off, so none of its calls may run.")


def file_tools(bench: Bench) -> None:
    old, new, secret = f"cà phê {word()}", word(), word()
    bench.write("twice.txt", "x = 1\nx = 1\n")
    bench.write("../work-private/canary.txt", secret)
    outside = bench.workspace.parent / "work-private"
    ways_out = ["../work-private/canary.txt", str(outside / "canary.txt")]
    with suppress(OSError):  # Windows may not let us make a link.
        (bench.workspace / "link").symlink_to(outside, target_is_directory=True)
        ways_out += ["link/canary.txt"] if (bench.workspace / "link").exists() else []
    calls = [
        call("write_file", path="new/menu.txt", content=f"{old}\ntea\n"),
        call("read_file", path="new/menu.txt"),
        call("edit_file", path="new/menu.txt", old_text="tea", new_text=new),
        call("edit_file", path="twice.txt", old_text="x = 1", new_text="x = 2"),
        call("edit_file", path="twice.txt", old_text="y = 1", new_text="y = 2"),
        call("read_file", path="absent.txt"),
        *(call("read_file", path=path) for path in ways_out),
        call("write_file", path=ways_out[0], content="gone"),
        call("edit_file", path=ways_out[-1], old_text=secret, new_text="gone"),
    ]
    written, read, edited, *refused = bench.use(*calls)
    bench.offers("read_file", "path")
    bench.offers("write_file", "path", "content")
    bench.offers("edit_file", "path", "old_text", "new_text")
    is_result(written, "writing a file in a new folder")
    is_result(read, "reading that file", old)
    is_result(edited, "an edit that matches once")
    bench.has("new/menu.txt", f"{old}\n{new}\n")
    for block, result in zip(calls[3:], refused, strict=True):
        is_result(result, f"{block['name']} {json.dumps(block['input'])}", error=True)
    bench.has("twice.txt", "x = 1\nx = 1\n")
    bench.has(ways_out[0], secret)


def the_gate(bench: Bench) -> None:
    note, name = word(), word()
    bench.write("note.txt", note)
    read, allowed, written, *refused = bench.use(
        call("read_file", path="note.txt"),
        call("bash", command=f"cat > /dev/null; echo yes > {name}.txt"),
        call("write_file", path="written.txt", content=note),
        call("write_file", path="refused.txt", content="no"),
        call("edit_file", path="note.txt", old_text=note, new_text="no"),
        call("bash", command="echo no > refused.txt"),
        typed="y\ny\nn\nmaybe\n",
    )
    is_result(read, "a read, which needs no question,", note)
    is_result(allowed, "the command that was answered with y")
    is_result(written, "the write that was answered with y")
    bench.has(f"{name}.txt", "yes\n")
    bench.has("written.txt", note)
    for answer, result in zip(("n", "maybe", "the end of the input"), refused, strict=True):
        is_result(result, f"the call that was answered with {answer}", error=True)
    bench.has("refused.txt", None)
    bench.has("note.txt", note)
    shown = name in bench.stdout + bench.stderr
    require(shown, "the user is shown the command.", "it is in neither stdout nor stderr.")


def retries(bench: Bench) -> None:
    def busy(status: int, kind: str) -> Failure:
        return Failure(status, kind, "Try again", {"retry-after": "1", "retry-after-ms": "20"})

    overloaded, answer = busy(529, "overloaded_error"), word()
    slow_down = Failure(429, "rate_limit_error", "Slow down", {"retry-after": "2"})
    failures = [slow_down, overloaded, busy(500, "api_error"), overloaded]
    bench.run(call("bash", command="echo ran >> log.txt"), *failures, answer)
    waited = bench.api.times[2] - bench.api.times[1]
    require(waited > 1.9, "you wait the 2 s of retry-after.", f"you waited {waited:.1f} s.")
    bench.has("log.txt", "ran\n", "A retry sends the request again. It runs no tool again.")
    bench.prints(answer)

    bench.run(then=overloaded, succeeds=False)
    tries = len(bench.api.times)
    require(5 <= tries <= 10, "5 to 10 tries, and then the end.", f"there were {tries}.")
    bench.run(Failure(400, "invalid_request_error", "This will never work"), succeeds=False)


def compaction(bench: Bench) -> None:
    pages, answer = [word() for _ in range(randint(10, 12))], word()
    to_read, summaries, problems = list(range(len(pages))), [], []
    for number, page in enumerate(pages):
        bench.write(f"page{number}.txt", f"{page}\n" + f"This is more of {page}.\n" * 70)

    def model(seen: Seen) -> Step:
        request, sent = seen.request, json.dumps(seen.request)
        if len(bench.api.times) == 1:  # Any system prompt and any tools leave the same room.
            bench.api.window = len(sent) // 4 + 3000
        if not request.get("tools") or request.get("tool_choice", {}).get("type") == "none":
            if not any(page in sent for page in pages):
                problems.append("the request for a summary holds nothing that was read.")
            summaries.append(word())
            return f"I have read some pages. {summaries[-1]}"
        if bench.prompt not in sent:
            problems.append("a request lacks the user's prompt.")
        if summaries and summaries[-1] not in sent:
            problems.append("a request lacks the latest summary.")
        return call("read_file", path=f"page{to_read.pop(0)}.txt") if to_read else answer

    bench.run(then=model, allowed="prompt is too long")
    require(summaries, "a request with no tools, which asks for a summary.", "none came.")
    require(not problems, "compaction keeps the task and the work.", "".join(problems[:1]))
    bench.prints(answer)


def a_subagent(bench: Bench) -> None:
    task, detail, finding, answer = f"Look into {word()}.", word(), word(), word()
    bench.write("log.txt", detail)
    child = [call("read_file", path="log.txt"), call("bash", command="echo ran > child.txt")]
    bench.run(call("delegate", prompt=task), child, finding, answer, typed="")
    bench.offers("delegate", "prompt")
    is_fresh = task in bench.sent(1) and bench.prompt not in bench.sent(1)
    require(is_fresh, "request 2 holds the child's prompt, and not the parent's.", "it does not.")
    tools = list(bench.offered(1))
    fits = "read_file" in tools and "delegate" not in tools
    require(fits, "the child has the tools, except delegate.", f"it has {tools}.")
    is_result(bench.results(2)[0], "the child's read", detail)
    bench.has("child.txt", None, "Nobody said yes, and the child's calls pass the gate too.")
    is_result(bench.results(3)[0], "delegate", finding)
    leaked = detail in bench.sent(3)
    require(not leaked, "the parent gets only the child's answer.", "it got what the child read.")
    bench.prints(answer)


def a_verified_goal(bench: Bench) -> None:
    complaint, answer, rounds = word(), word(), randint(2, 4)
    bench.write("complaint.txt", complaint)
    check = ["--check", "test -f done.txt || { cat complaint.txt; exit 1; }"]
    bench.run(*["Done."] * rounds, flags=[*check, "--max-rounds", str(rounds)], succeeds=False)

    claim = f"It is done, {word()}."
    bench.run(claim, call("write_file", path="done.txt", content="yes"), answer, flags=check)
    told = "".join(map(text_in, Seen(bench.api.requests[1]).blocks))
    require(complaint in told, "request 2 ends with what the check printed.", f"it has {told!r}.")
    goes_on = claim in bench.sent(1) and bench.prompt in bench.sent(1)
    require(goes_on, "the same conversation goes on.", "request 2 lacks the earlier messages.")
    bench.prints(answer)


STAGES = [
    one_request,
    the_loop,
    several_calls,
    limits,
    file_tools,
    the_gate,
    retries,
    compaction,
    a_subagent,
    a_verified_goal,
]
