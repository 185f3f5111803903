"""The s01 demo: a model alone can only talk. With a tool and a loop, it acts."""

from course.demos.demo import Demo
from oneloop.offline.script import Seen, call


def printed(seen: Seen) -> str:
    """What the last command wrote to stdout."""
    return seen.result.partition("STDOUT:\n")[2].strip()


def play(demo: Demo) -> None:
    demo.needs("bash")
    demo.say("The problem: a model with no tool can only tell you what to type.")
    demo.start(build=lambda agent: None)
    demo.turn("Count the lines of app.py.", "I cannot see your files. Try: wc -l app.py")

    demo.say("The cure: give the model bash, run its commands, and send back the results.")
    agent = demo.start()
    counted = demo.turn(
        "Count the lines of app.py.",
        call("bash", command="grep -c '' app.py"),
        lambda seen: f"app.py has {printed(seen)} lines.",
    )
    lines = len(demo.read("app.py").splitlines())
    demo.check("that took two model calls and one tool", agent.conversation.steps == 2)
    demo.check(f"app.py really has {lines} lines", f"has {lines} lines" in counted.answer)

    demo.say("The loop repeats until a reply calls no tool. A failure is an ordinary result.")
    greeted = demo.turn(
        'Create hello.py that prints "Hello, World!"',
        call("bash", command="""echo 'print("Hello, World!")' > hello.py"""),
        call("bash", command="test -x hello.py && ./hello.py"),
        lambda seen: [
            f"That gave {seen.result}: the file is not executable.",
            call("bash", command="python3 hello.py"),
        ],
        lambda seen: f"I wrote hello.py and ran it. It prints: {printed(seen)}",
    )
    demo.check("hello.py is on disk", demo.read("hello.py") == 'print("Hello, World!")\n')
    demo.check("it ran and printed the greeting", greeted.answer.endswith("Hello, World!"))
