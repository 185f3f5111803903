"""The two read-only worlds in which view.py tries a command, as command lines for bubblewrap."""

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from common.agent import Agent
from common.runtime.system.commands import SYSTEM
from common.runtime.system.git import ask_git, repository_top
from common.services.permissions.protected import private_paths
from common.services.permissions.shell import parse
from s03_permissions.details import looking
from s03_permissions.details.denied import MAX_PATHS, denied_paths, secret_files
from s03_permissions.details.mounts import (
    BWRAP,
    ENV,
    Plan,
    Sandbox,
    as_arguments,
    hide,
    hide_denied,
)
from s03_permissions.details.sockets import NO_SOCKETS

PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share")
IN_ETC = "alternatives gitconfig group hosts ld.so.cache localtime magic nsswitch.conf passwd"
SYSTEM_PATHS = [Path(top, name) for top in ("/", "/usr", "/usr/local") for name in PROGRAMS]
SYSTEM_PATHS += [Path("/nix/store"), *(Path("/etc", name) for name in IN_ETC.split())]
SCRATCH = Path("/run/scratch")  # the only folder that can be written
BOTH = [f"TMPDIR={SCRATCH}", "LANGUAGE=C"]  # WATCHED knows errors only in English.
# A line can hide a failure, as with `2>/dev/null; true`. So each program that might write runs
# through this function, which reads the program's errors first and leaves a file in SCRATCH.
WATCHED = f"""watched() {{
    local symptoms='Read-only file system|invalid filename' status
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
HARMLESS_VARIABLE = re.compile(r"HOME|LC_\w+|VIRTUAL_ENV|(PY|RB|NOD)ENV_(ROOT|VERSION)")
# The user's git config may hold tokens. These are the keys that change what looking shows.
GIT_KEYS = re.compile(
    r"""user\.(name|email) | (core|blame|branch|color|column|diff|filter|format|grep|log|mailmap
    | pretty|status|tag|versionsort)\..*""",
    re.X,
)


class Worlds:
    def __init__(self, agent: Agent, command: str, scratch: Path) -> None:
        self.agent, self.command, self.scratch = agent, command, scratch
        self.line = line = parse(command)
        self.written, self.filter = scratch / "written", scratch / "filter"
        self.written.mkdir()
        self.filter.write_bytes(NO_SOCKETS)

        self.uses_git = any(part.words[0] == "git" for part in line.parts)
        # Git may look at all of its repository. Any other program must stay in the workspace.
        others = [part.words for part in line.written if part.words[0] != "git"]
        only_git = self.uses_git and all(map(looking.cannot_write, others)) and not line.unknown
        self.top = (repository_top(agent.workspace) if only_git else None) or agent.workspace
        self.asks_first = secret_files(agent, self.top) + denied_paths(agent, "Read", ("ask",))

    def has_too_much_to_hide(self) -> bool:
        return len(self.asks_first) > MAX_PATHS

    def was_written(self) -> bool:
        return any(self.written.iterdir())

    def real(self, without_secrets: bool = False) -> list[str]:
        """The whole disk, and all the user's variables."""
        plan: Plan = {Path("/"): ["--ro-bind", "/"], Path("/run"): ["--tmpfs"]}
        plan |= {self.top: ["--ro-bind", str(self.top)]}
        plan[SCRATCH] = ["--bind", tempfile.mkdtemp(dir=self.scratch)]
        if without_secrets:
            self.put_stand_ins(plan, self.asks_first)
        return [ENV, *BOTH, *self.bwrap(plan, "")]

    def view(self, join: Sequence[str] = ()) -> list[str]:
        """The workspace less its secrets, the system's programs, and almost no variables."""
        agent, known = self.agent, os.environ | self.agent.env
        names = looking.VARIABLES | set(filter(HARMLESS_VARIABLE.fullmatch, known))
        env = {name: known[name] for name in names if name in known}
        ours = [agent.workspace, *agent.folders.readable]
        shown = [*SYSTEM_PATHS, Path(SYSTEM.find_bash()), self.top, *ours]
        if self.uses_git:
            for_git, git_env = what_git_needs(agent)
            shown, env = shown + for_git, env | git_env
        plan: Plan = {Path("/tmp"): ["--dir"], agent.folders.user_home: ["--dir"]}
        for path in sorted(filter(Path.exists, shown)):
            if not is_shown(path, plan) or path in ours:
                plan[path] = ["--ro-bind", str(path)]
        plan[SCRATCH] = ["--bind", str(self.written)]
        watched = self.show_programs(plan, env.get("PATH"))

        private = private_paths(agent) + agent.shared(Sandbox).hidden
        if not self.uses_git and looking.may_start_programs(self.line):
            # sed or awk could start git, and print an old copy of a secret file.
            private += [self.top / ".git" / name for name in ("objects", "modules")]
        hide(plan, [path for path in private if path not in shown and is_shown(path, plan)])
        denied = [path for path in denied_paths(agent, "Read") if is_shown(path, plan)]
        secrets = [path for path in self.asks_first if is_shown(path, plan)]
        hide_denied(agent, plan, ("deny", "ask"))
        self.put_stand_ins(plan, denied + secrets)

        functions = "".join(f'\n{name}() {{ watched {name} "$@"; }}' for name in watched)
        variables = [f"{name}={value}" for name, value in env.items()]
        bwrap = self.bwrap(plan, 'eval "$WATCHED"; ', has_network=bool(join))
        # bubblewrap's own process can be seen in /proc, so it must not have our variables either.
        return [ENV, "-i", *variables, *BOTH, f"WATCHED={WATCHED}{functions}", *join, *bwrap]

    def bwrap(self, plan: Plan, first: str, has_network: bool = False) -> list[str]:
        plan |= {Path("/dev"): ["--dev"], Path("/proc"): ["--proc"]}
        mounts = [*as_arguments(plan), "--remount-ro", "/", "--chdir", str(self.agent.workspace)]
        sockets = ["--share-net"] if has_network else ["--seccomp", "0"]  # stdin holds the filter.
        bash = [SYSTEM.find_bash(), "-c", f"exec </dev/null; {first}{self.command}"]
        return [str(shutil.which(BWRAP[0])), *BWRAP[1:], *sockets, *mounts, "--", *bash]

    def put_stand_ins(self, plan: Plan, paths: list[Path]) -> None:
        """A blank file of the same size and time, so that `find` and `ls` see no difference."""
        for number, path in enumerate(map(Path.resolve, paths)):
            if not is_shown(path.parent, plan):  # A folder around it is hidden already.
                continue
            if path.is_dir():
                hide(plan, [path])
            else:
                blank = self.scratch / f"blank-{number}"
                blank.unlink(missing_ok=True)
                blank.write_bytes(b" " * min(path.stat().st_size, 1_000_000))
                shutil.copystat(path, blank)
                plan[path] = ["--ro-bind", str(blank)]

    def show_programs(self, plan: Plan, search_path: str | None) -> set[str]:
        """Add the line's programs that are installed outside the view. Returns those to watch."""
        written = self.line.written
        run = {part.words[0] for part in written} - looking.BUILT_IN - {"command"}
        asking = (part for part in written if part.words[0] in ("command", "type", "which"))
        names = run | {word for part in asking for word in part.words}
        found = {name: shutil.which(name, path=search_path) for name in names if "/" not in name}
        for name, place in found.items():
            for path in sorted({*links_from(Path(place).absolute())}) if place else ():
                if name in run and path.parent.name == "shims":  # pyenv keeps its Pythons beside.
                    path = path.parents[1]
                if not is_shown(path, plan):  # `which` needs to find a file, but not to read it.
                    plan[path] = ["--ro-bind", str(path if name in run else shutil.which("true"))]
                    # Without its own library, a program may load another version from the system.
                    for library in path.parent.parent.glob(f"lib/lib{glob.escape(path.name)}*.so*"):
                        plan[library] = ["--ro-bind", str(library)]
        return {name for name in run - looking.CANNOT_WRITE if found.get(name)}


def links_from(path: Path) -> list[Path]:
    """A venv's python is a link to a link to the program, and each of them must be there."""
    target = Path(os.path.normpath(path.parent / os.readlink(path))) if path.is_symlink() else None
    return [path, *(links_from(target) if target and target.exists() else [path.resolve()])]


def is_shown(path: Path, plan: Plan) -> bool:
    mounted = [place for place in (path, *path.parents) if plan.get(place, ["--dir"]) != ["--dir"]]
    return bool(mounted) and plan[mounted[0]] == ["--ro-bind", str(mounted[0])]


def what_git_needs(agent: Agent) -> tuple[list[Path], dict[str, str]]:
    """The repository's own folder, and the user's settings for git."""
    places = "rev-parse", "--path-format=absolute", "--git-common-dir"
    paths = ask_git(agent.workspace, *places).splitlines()
    paths.append(str((repository_top(agent.workspace) or agent.workspace) / ".git"))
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
    env["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1"  # Each folder that the view shows is a mount.
    for number, (key, value) in enumerate([*config.items(), ("safe.directory", "*")]):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return [agent.workspace / path for path in paths], env
