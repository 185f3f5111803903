"""The read-only view, in which a command that only looks is run without a question.

In the view, a command sees the workspace and the system's programs, and can change neither. It
sees none of the user's other files, and has no network and almost no environment variables.
"""

import glob
import os
import re
import shutil
from pathlib import Path

from common.agent import Agent
from common.runtime.system.commands import SYSTEM
from s03_permissions.details.files import has_secrets
from s03_permissions.details.git_programs import ask_git
from s03_permissions.details.looking import BUILT_IN, CANNOT_WRITE, VARIABLES, cannot_write, fetches
from s03_permissions.details.loopback import Loopback
from s03_permissions.details.mounts import BWRAP, Plan, Sandbox, as_arguments, hide, hide_denied
from s03_permissions.details.protected import private_paths
from s03_permissions.details.shell import Line, parse

PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share")
IN_ETC = "alternatives gitconfig group hosts ld.so.cache localtime magic nsswitch.conf passwd"
SYSTEM_PATHS = [Path(top, name) for top in ("/", "/usr", "/usr/local") for name in PROGRAMS]
SYSTEM_PATHS += [Path("/nix/store"), *(Path("/etc", name) for name in IN_ETC.split())]
SCRATCH = Path("/run/scratch")  # the only folder that can be written
# A line can hide a failure, as with `2>/dev/null; true`. So each program that might write runs
# through this function, which reads the program's errors first and leaves a file in SCRATCH.
WATCHED = f"""watched() {{
    local symptoms='Read-only file system|invalid filename|alternate object' status
    {{ command "$@" 2>&1 >&3 3>&- | {{
        trap '' PIPE
        while IFS= read -r line || [[ $line ]]; do
            [[ $line =~ $symptoms ]] && : > {SCRATCH}/failed
            printf '%s\\n' "$line" >&2
        done; }}
      status=${{PIPESTATUS[0]}}; }} 3>&1
    (( status == 126 || status == 127 )) && : > {SCRATCH}/failed
    return $status
}}"""
# The user's git config may hold tokens. These are the keys that change what looking shows.
GIT_KEYS = re.compile(
    r"user\.(name|email)|(core|blame|diff|filter|format|grep|log|pretty|status)\..*"
)


def command_in_view(agent: Agent, command: str, scratch: Path | None) -> list[str]:
    """The program to start. A command that needs more than the view leaves a file in `scratch`."""
    line, known = parse(command), os.environ | agent.env
    env = {name: known[name] for name in VARIABLES | {"HOME"} if name in known}
    env |= {"TMPDIR": str(SCRATCH), "LANGUAGE": "C"}  # WATCHED knows errors only in English.
    shown = [*SYSTEM_PATHS, Path(SYSTEM.find_bash()), agent.workspace, *agent.folders.readable]
    if uses_git := any(part.words[0] == "git" for part in line.parts):
        for_git, git_env = what_git_needs(agent)
        shown, env = shown + for_git, env | git_env
    plan = plan_for(agent, [path for path in shown if path.exists()])
    plan[SCRATCH] = ["--bind", str(scratch)] if scratch else ["--tmpfs"]
    objects = agent.workspace / ".git/objects"
    is_plain = all(cannot_write(part.words) for part in line.written)
    if not uses_git and not is_plain and objects.is_dir() and has_secrets(agent):
        hide(plan, [objects])  # sed or awk could start git, and print an old copy of a denied file.

    watched = show_programs(line, plan, env.get("PATH"))
    env["WATCHED"] = WATCHED + "".join(f'\n{name}() {{ watched {name} "$@"; }}' for name in watched)
    join = agent.shared(Loopback).join if fetches(line) else []
    bwrap = [*join, str(shutil.which(BWRAP[0])), *BWRAP[1:], *(["--share-net"] if join else [])]
    mounts = [*as_arguments(plan), "--remount-ro", "/", "--chdir", str(agent.workspace)]
    variables = [f"{name}={value}" for name, value in env.items()]
    bash = [SYSTEM.find_bash(), "-c", f'eval "$WATCHED"; {command}']
    # bubblewrap's own process can be seen in /proc, so it must not have our variables either.
    return ["env", "-i", *variables, *bwrap, *mounts, "--", *bash]


def plan_for(agent: Agent, shown: list[Path]) -> Plan:
    plan: Plan = {Path("/tmp"): ["--dir"], agent.folders.user_home: ["--dir"]}
    plan |= {Path("/dev"): ["--dev"], Path("/proc"): ["--proc"]}
    for path in sorted(shown):
        if not is_shown(path, plan) or path in (agent.workspace, *agent.folders.readable):
            plan[path] = ["--ro-bind", str(path)]
    private = private_paths(agent) + agent.shared(Sandbox).hidden
    hide(plan, [path for path in private if path not in shown and is_shown(path, plan)])
    hide_denied(agent, plan, ("deny", "ask"))
    return plan


def is_shown(path: Path, plan: Plan) -> bool:
    mounted = [place for place in (path, *path.parents) if plan.get(place, ["--dir"]) != ["--dir"]]
    return bool(mounted) and plan[mounted[0]] == ["--ro-bind", str(mounted[0])]


def show_programs(line: Line, plan: Plan, search_path: str | None) -> set[str]:
    """Add the line's programs that are installed outside the view. Returns those to watch."""
    run = {part.words[0] for part in line.written} - BUILT_IN - {"command"}
    asking = (part for part in line.written if part.words[0] in ("command", "type", "which"))
    names = run | {word for part in asking for word in part.words}
    found = {name: shutil.which(name, path=search_path) for name in names if "/" not in name}
    for name, place in found.items():
        for path in {Path(place).absolute(), Path(place).resolve()} if place else ():
            if not is_shown(path, plan):  # `which` needs to find a file, but not to read it.
                plan[path] = ["--ro-bind", str(path if name in run else shutil.which("true"))]
                # Without its own library, a program may load another version from the system.
                for library in path.parent.parent.glob(f"lib/lib{glob.escape(path.name)}.so*"):
                    plan[library] = ["--ro-bind", str(library)]
    return {name for name in run - CANNOT_WRITE if found.get(name)}


def what_git_needs(agent: Agent) -> tuple[list[Path], dict[str, str]]:
    """The whole repository, and the user's own settings for git."""
    places = "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"
    paths = ask_git(agent.workspace, *places).splitlines()
    fields = ask_git(agent.workspace, "config", "--list", "--show-scope", "-z").split("\0")
    config: dict[str, str] = {}
    for scope, entry in zip(fields[::2], fields[1::2], strict=False):
        key, has_value, value = entry.partition("\n")
        config.pop(key, None)  # The repository's own value comes later, and beats the user's.
        if scope == "global" and GIT_KEYS.fullmatch(key):
            config[key] = value if has_value else "true"
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or agent.folders.user_home / ".config", "git")
    for key, usual in ("core.excludesfile", "ignore"), ("core.attributesfile", "attributes"):
        paths.append(os.path.expanduser(config.get(key, str(folder / usual))))
    env = {"XDG_CONFIG_HOME": str(folder.parent), "GIT_CONFIG_COUNT": str(len(config) + 1)}
    for number, (key, value) in enumerate([*config.items(), ("safe.directory", "*")]):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return [agent.workspace / path for path in paths], env
