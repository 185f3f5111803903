"""Eight independent tasks, with a model that takes 1 s a reply: four teammates against one."""

import re
import time

from benchmarks.stage import quiet_demo
from oneloop.offline.script import Seen, Step, call
from s13_agent_teams.code import build
from s13_agent_teams.details.git import git

TASKS = 8


def seconds_for(teammates: int) -> float:
    """From the first claim to the last completion. Each task is a file, a commit and a report."""
    claims, completions = [], []

    def reply(seen: Seen) -> Step:
        if task := re.search(r"Your task is (\w+)", seen.text):
            claims.append(time.perf_counter())
        elif seen.results and "is completed" in seen.result:
            completions.append(time.perf_counter())
        time.sleep(1)
        if not task:
            return "Done."
        return [
            call("write_file", path=task[1], content="x"),
            call("bash", command=f"git add . && git commit -m {task[1]}"),
            call("task_update", id=task[1], status="completed"),
        ]

    with quiet_demo(build) as demo:
        git(demo.workspace, "config", "user.name", "One Loop")
        git(demo.workspace, "config", "user.email", "demo@example.invalid")
        demo.start("--permission-mode", "bypassPermissions")
        demo.api.always(reply, when="[mail]")
        tasks = [call("task_create", id=f"t{n}", subject="x") for n in range(TASKS)]
        spawns = [call("teammate_spawn", name=f"m{n}", prompt="Go.") for n in range(teammates)]
        demo.turn("Go.", [*tasks, *spawns], "Started.")
        demo.idle("Done.")
    assert len(completions) == TASKS
    return max(completions) - min(claims)


if __name__ == "__main__":
    one, four = seconds_for(1), seconds_for(4)
    print(f"One teammate: {one:.1f} s. Four: {four:.1f} s, which is {one / four:.1f} times as fast")
