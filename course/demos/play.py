"""Playing a demo from the command line: the banner, the scenes, and where to go next."""

import importlib
from collections.abc import Callable, Sequence

from common.installed import ONELOOP
from common.runtime.config import Config, chosen_language
from common.runtime.display.terminal import Terminal
from common.start.launch import Build, chapter_of, folder_of
from common.text import clip_line
from common.types import SetupError
from course.demos.breaks import find_break
from course.demos.demo import CannotPlay, Demo, DemoStopped, staged
from course.exercises.mine import announce

CANNOT_PLAY = 127  # as in a shell
OWN_PROMPTS = (
    f"To type your own prompts, run `{ONELOOP} local` for a model that needs no key, or "
    f"`{ONELOOP} setup` for a hosted one. Or add `--model you`, and play the model."
)
WITHOUT_IT = f"""The exercises and the file tools work without it. For now, try:
  {ONELOOP} check
  {ONELOOP} run 2 --model you"""
BANNER = """The model's replies are scripted, and token counts are estimates.
All else is real: the SDK, the loop and the tools, in a fresh copy of the sample project."""


def play_demo(
    build: Build,
    argv: Sequence[str],
    fault: str | None,
    terminal: Terminal,
    config: Config,
    first_scene: int = 1,
) -> int:
    """Returns 0, 1 if a check failed, or CANNOT_PLAY if a program is missing."""
    chapter = chapter_of(build)
    play = find_demo(build) if fault is None else find_break(fault)
    lessons = "docs/chapters" if chosen_language() == "en" else "docs/vi/chapters"
    terminal.say(f"One Loop · {chapter} · demo", "bold")
    if config.endpoint is None and fault is None and "--demo" not in argv:
        terminal.warn("No model is configured, so this is the demo.")
    terminal.warn(BANNER)
    announce(terminal)
    try:
        with staged(build, argv, terminal, config.home) as demo:
            demo.skip_to(first_scene)
            try:
                play(demo)
            finally:
                terminal.console.quiet = False
    except CannotPlay as stop:
        terminal.warn(f"{stop}\n{WITHOUT_IT}")
        return CANNOT_PLAY
    except DemoStopped as stop:
        terminal.error(str(stop))
        return stop.code
    if first_scene > max(len(demo.scenes), 1):
        scenes = [f"{n:>3}  {clip_line(text, 90)}" for n, text in enumerate(demo.scenes, 1)]
        raise SetupError("\n".join([f"There is no scene {first_scene}. Choose one of:", *scenes]))
    terminal.say()
    terminal.note(f"Saved for `{ONELOOP} trace`, which opens it all. Add an id to start there:")
    for id, scene in demo.labels.items():
        terminal.note(f"  {id}  {clip_line(scene, 68)}")
    terminal.note(f"The lesson is {lessons}/{chapter}.md")
    if config.endpoint is None:
        terminal.say(OWN_PROMPTS)
    return 0


def find_demo(build: Build) -> Callable[[Demo], None]:
    file = folder_of(build) / "demo.py"
    # Beside a reader's own copy of code.py, a demo.py may be any script at all.
    if not file.is_file() or b"def play(" not in file.read_bytes():
        raise SetupError(f"{file.parent} has no demo, so this needs a model. {OWN_PROMPTS}")
    play: Callable[[Demo], None] = importlib.import_module(f"{chapter_of(build)}.demo").play
    return play
