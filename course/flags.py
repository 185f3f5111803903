"""The course's own flags, which an agent from the library does not have."""

from collections.abc import Sequence

from common.agent import Agent
from common.flags import positive
from common.start import launch
from common.start.turns import Rescue
from course.exercises.mine import in_use

ABOUT = "With no flags: a prompt, or this chapter's demo if no endpoint is set."


def prepare(build: launch.Build, argv: Sequence[str]) -> Agent:
    def build_for_the_course(agent: Agent) -> None:
        add_flags(agent)
        if mine := in_use():
            agent.shared(Rescue).explain = mine.explain_crash
        build(agent)

    return launch.prepare(build_for_the_course, argv)


def add_flags(agent: Agent) -> None:
    agent.flags.description, add = ABOUT, agent.flags.add_argument
    add("--demo", action="store_true", help="play the scripted demo; needs no key")
    add("--recorded", action="store_true", help="show a real model's saved runs; needs no model")
    add("--break", dest="fault", metavar="NAME", help="with --demo: make a mistake on purpose")
    add("--scene", metavar="N", type=positive, help="with --demo: start at this scene")
    add("--mine", action="store_true", help="run your finished files in my_agent/, not ours")
