"""The s12 demo: a week of mornings in a few seconds. The clock is set by the demo."""

from datetime import datetime
from zoneinfo import ZoneInfo

from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s11_background.code import build as build_s11
from s12_cron.idea import Clock, tick

PROMPT = "Every morning at nine, read me the first line of notes.txt."
ZONE = "Asia/Ho_Chi_Minh"
READ = call("read_file", path="notes.txt", limit=1)


def set_clock(demo: Demo, day: int, hour: int, second: int = 0) -> None:
    moment = datetime(2030, 1, day, hour, 0, second, tzinfo=ZoneInfo(ZONE))
    demo.agent.shared(Clock).now = moment.timestamp
    if not second:
        demo.terminal.note(f"(the demo's clock says {moment:%Y-%m-%d %H:%M})")
    tick(demo.agent)


def first_line(seen: Seen) -> Step:
    return seen.results[0].splitlines()[0][6:]


def play(demo: Demo) -> None:
    demo.say("The problem: a model can promise anything, but it runs only when it is called.")
    agent = demo.start(build=build_s11)
    demo.turn(PROMPT, "I will.")
    demo.check("nothing is going to call it", not agent.inbox and not agent.inbox.expected())

    demo.say("The cure: the promise is saved, and a clock turns it into a prompt.")
    agent = demo.start()
    set_clock(demo, day=7, hour=8)
    create = call("cron_create", schedule="0 9 * * *", prompt="Read notes.txt.", time_zone=ZONE)
    demo.turn(PROMPT, create, "Scheduled.", answers=["y"])
    set_clock(demo, day=7, hour=9)
    demo.idle(READ, first_line)
    for second in range(1, 60):
        set_clock(demo, day=7, hour=9, second=second)
    demo.check("60 ticks in that minute made one run", agent.inbox.take() is None)

    demo.say("The program is closed for five days. The five missed slots cause only one run.")
    agent = demo.start()
    set_clock(demo, day=12, hour=11)
    demo.idle([READ, call("bash", command="rm notes.txt")], first_line)
    tick(agent)
    demo.check("the missed slots made one run", agent.inbox.take() is None)
    demo.check("a call that needed approval was refused", demo.read("notes.txt"))

    demo.say("A schedule is deleted while its notice is waiting in the inbox.")
    set_clock(demo, day=13, hour=9)
    demo.turn("Stop that.", call("cron_delete", id=1), "Stopped.")
    demo.check("the notice was there, and started no turn", agent.inbox and not agent.inbox.take())
