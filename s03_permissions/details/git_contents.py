"""Whose text a git command could print. Git keeps its own copy of each file that it has tracked."""

import re
import subprocess
from pathlib import Path

from common.runtime.system.git import ask_git, repository_top
from common.services.permissions.git_programs import programs_named, submodules
from s03_permissions.details.looking import (
    cannot_write,
    names,
    prints_unnamed_files,
    without_git_options,
)

SECONDS = 2  # for one listing
PRINTS_TEXT = names("""archive blame cat-file diff diff-files diff-index diff-tree format-patch grep
    range-diff show""")
CAN_PRINT_A_PATCH = names("log reflog rev-list status whatchanged")
ASKS_FOR_A_PATCH = re.compile(
    r"(add|checkout|commit|reset|restore|stash) (-\w*[pv]|--patch|--verbose|show$)"
)
ONLY_COUNTS = names("--name-only --name-status --numstat --stat")
SHAPES_THE_OUTPUT = re.compile(r"-[spU]|--(name-|graph|oneline|format|pretty|(num)?stat$|short)")
ONLY_NAMES = "--name-only", "--no-renames", "--no-relative", "--format=", "-z"


def files_printed(folder: Path, words: list[str], is_clear: bool) -> list[Path] | None:
    """None means that there are too many to list. `is_clear`: these are all the command's words."""
    name, *args = without_git_options(words)[1] or [""]
    top, known = repository_top(folder), is_clear and cannot_write(words)
    has_patch = name in CAN_PRINT_A_PATCH and (not known or prints_unnamed_files(words))
    has_patch |= any(ASKS_FOR_A_PATCH.match(f"{name} {arg}") for arg in args)
    if not top or not folder.is_dir() or not (name in PRINTS_TEXT or has_patch):
        return []
    operands = [arg for arg in args if not arg.startswith("-")]
    try:
        if is_clear and name == "grep" and not searches_copies(folder, args):
            return []  # It reads the files themselves, as any other program does.
        if known and name == "blame":
            return [folder / operand for operand in operands]
        old_files = [operand for operand in operands if known and is_a_file(folder, operand)]
        # The hash of a file's text tells nothing of the file's name, as HEAD:.env does. And even
        # listing the names could run a program that the repository's config names.
        if not known or not all(":" in each for each in old_files) or programs_named(folder):
            return history_of(top)
        paths = [top / operand.rpartition(":")[2] for operand in old_files]
        if ONLY_COUNTS & set(args) and not any(re.match("-[pU]", arg) for arg in args):
            return paths
        if not old_files or old_files != operands:  # We run the same command, for the names alone.
            rest = [arg for arg in args if not SHAPES_THE_OUTPUT.match(arg)]
            listed = ask_git(folder, name, *ONLY_NAMES, *rest, seconds=SECONDS)
            paths += [top / each.strip("\n") for each in listed.split("\0") if each.strip()]
        if ask_git(folder, "config", "diff.submodule").strip() == "diff":
            paths += [old for inner in submodules(top) for old in history_of(inner)]
        return paths
    except subprocess.TimeoutExpired:
        return None


def searches_copies(folder: Path, args: list[str]) -> bool:
    revisions = (arg for arg in args if not arg.startswith("-") and is_in_git(folder, arg))
    return any(arg.startswith("--cac") for arg in args) or any(revisions)


def is_a_file(folder: Path, word: str) -> bool:
    return ask_git(folder, "cat-file", "-t", word if ":" in word else f"{word}^{{}}") == "blob\n"


def is_in_git(folder: Path, revision: str) -> bool:
    return bool(ask_git(folder, "rev-parse", "--quiet", "--verify", revision))


def files_in_history(top: Path) -> list[Path] | None:
    try:
        return history_of(top)
    except subprocess.TimeoutExpired:
        return None


def history_of(top: Path) -> list[Path]:
    everything = "--objects", "--all", "--reflog", "--indexed-objects"
    listed = ask_git(top, "rev-list", *everything, seconds=SECONDS)
    found = set(re.findall(r"(?m)^\w+ (.+)", listed))
    return [top / name for name in found] + [p for sub in submodules(top) for p in history_of(sub)]
