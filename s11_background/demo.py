"""The s11 demo: a slow stock count, first as an ordinary command and then as a job."""

import re

from course.demos.demo import Demo
from oneloop.offline.script import call
from s10_task_graph.code import build as build_s10
from s11_background.idea import Jobs

PROMPT = "Count the stock, and tell me what is in notes.txt."
# It is slow because it waits for a file, so the demo decides when it ends.
COUNT = """echo counting
while [ ! -e counted ]; do sleep 0.05; done
echo 412 items in stock
"""


def play(demo: Demo) -> None:
    demo.needs("bash")
    demo.write("count.sh", COUNT)
    demo.say("The problem: a slow command blocks the loop, and is killed at the time limit.")
    demo.start(build=build_s10)
    outcome = demo.turn(
        PROMPT,
        call("bash", command="sh count.sh", timeout=1),
        lambda seen: "It timed out." if "TimeoutError" in seen.result else "Counted.",
        answers=["y"],
    )
    demo.check("the count was killed", outcome.answer == "It timed out.")

    demo.say("The cure: the call is answered at once, and the turn ends with the job running.")
    agent = demo.start()
    demo.turn(
        PROMPT,
        [call("job_start", command="sh count.sh"), call("read_file", path="notes.txt")],
        lambda seen: f"The count is running. The notes start: {seen.result.splitlines()[0][6:]}",
        answers=["y"],
    )
    demo.check("the job outlived the turn", agent.shared(Jobs).running())

    demo.say("Nobody types anything. The job ends, and its notice wakes the agent.")
    demo.write("counted", "")
    outcome = demo.idle(lambda seen: re.findall(r"\d+ items in stock", seen.text)[0] + ".")
    demo.check("the agent has the job's result", outcome.answer == "412 items in stock.")
    demo.check("it was told once", str(agent.messages).count("[job]") == 1 and not agent.inbox)
