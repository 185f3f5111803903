"""`oneloop setup`: choose a provider, try it, and save the choice."""

import getpass
import io
import os
import sys
from dataclasses import replace
from pathlib import Path

from dotenv.parser import parse_stream

from common.installed import ONELOOP
from common.local.files import LOCAL, is_local
from common.runtime import config
from common.runtime.config import MODEL, PROVIDER, Config, endpoint_in, load_config, read_env
from common.runtime.display.terminal import Terminal
from common.runtime.saved.files import write_text
from common.runtime.wires.failures import NoWorkspace, WrongKey
from common.runtime.wires.providers import PROVIDERS, WORKSPACE, Provider
from common.types import SetupError
from course.doctor import Doctor
from course.local.command import get_local_model

SELF_HOSTED = ("anthropic", "openai", "ollama")  # These names also stand for a server of your own.
NEXT = "Now type a prompt of your own: python s01_agent_loop/code.py"


def setup() -> int:
    terminal, home = Terminal(), config.find_home()
    # The course's file beats the other, so a choice saved elsewhere might never be used.
    file = config.COURSE_ENV if config.COURSE_ENV.is_file() else home / ".env"
    read_env(file)  # If it is broken, say so before the user has typed anything.
    try:
        provider = choose_provider(terminal)
        if provider is None:
            return choose_local(terminal, file, home)
        values, chosen = ask_and_try(terminal, provider, home)
    except EOFError:
        terminal.error(
            f"\nNothing was saved. With no key at all, run `{ONELOOP} local`, or try `--model you`."
        )
        return 1
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    save(file, values, outdated={*provider.key_variables, provider.url_variable})
    terminal.say(f"Saved in {file}, which only you can read.", "bold")
    warn_if_overruled(terminal, chosen)
    terminal.say(NEXT)
    return 0


def choose_local(terminal: Terminal, file: Path, home: Path) -> int:
    if code := get_local_model(yes=False):
        return code
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    save(file, {MODEL: LOCAL}, outdated=set())
    terminal.say(f"Saved {MODEL}={LOCAL} in {file}, so you can leave out --model.")
    return 0


def choose_provider(terminal: Terminal) -> Provider | None:
    """None stands for the local model."""
    terminal.say("Which provider will serve your model?", "bold")
    numbered = {str(number): provider for number, provider in enumerate(PROVIDERS.values(), 1)}
    for number, provider in numbered.items():
        terminal.say(f"  {number}. {provider.name:<11} {provider.cost}")
    terminal.say(f"  {len(numbered) + 1}. {LOCAL:<11} no key: a small model on this machine")
    choices = numbered | PROVIDERS | dict.fromkeys([str(len(numbered) + 1), LOCAL])
    terminal.note("A provider is sent all that the model reads, and a free one may keep it.")
    while (answer := ask("Its number or name", "gemini").lower()) not in choices:
        terminal.warn(f"There is no provider {answer!r}.")
    return choices[answer]


def ask_and_try(
    terminal: Terminal, provider: Provider, home: Path
) -> tuple[dict[str, str], Config]:
    """Ask until the answers work. After a wrong key, only the key is asked for again."""
    values = {PROVIDER: provider.name, **current(provider)}
    only_the_key = False
    while True:
        if provider.name in SELF_HOSTED and not only_the_key:
            values[provider.url_variable] = ask("Address", values[provider.url_variable])
        if provider.keys_at:
            values[provider.key_variable] = ask_for_key(terminal, provider, values)
        if not only_the_key:
            values[MODEL] = ask("Model", values[MODEL])
        try:
            endpoint = endpoint_in("your answers", values, provider)
        except SetupError as error:
            terminal.error(f"✗ {error}")
            continue
        chosen = Config(home, values[MODEL], endpoint, provider)
        problems = Doctor(terminal).check_model(chosen)
        if isinstance(problems.get("Endpoint"), NoWorkspace):
            values[WORKSPACE] = input("The workspace's id: ").strip().strip("\"'")
            endpoint = endpoint_in("your answers", values, provider)
            chosen = replace(chosen, endpoint=endpoint)
            problems = Doctor(terminal).check_model(chosen)
        only_the_key = isinstance(problems.get("Endpoint"), WrongKey)
        if not problems or ("Endpoint" not in problems and agrees("Save it anyway?")):
            Doctor(terminal).check_machine()
            usual = {provider.url_variable: provider.url}
            return {k: v for k, v in values.items() if v and v != usual.get(k)}, chosen
        terminal.say("Try again, or press Ctrl-C to leave all as it was.")


def current(provider: Provider) -> dict[str, str]:
    """The address and the model to offer. Not a key: the user says which is to be sent."""
    url, model_id = provider.url, provider.model
    try:
        now = load_config(provider.name)
        url = now.endpoint.url if now.endpoint else url
        if load_config().provider is provider and not is_local(now.model_id):
            model_id = now.model_id
    except SetupError:  # This command may be how the user means to mend that.
        pass
    return {provider.url_variable: url, MODEL: model_id}


def ask_for_key(terminal: Terminal, provider: Provider, values: dict[str, str]) -> str:
    hosted = values[provider.url_variable] == provider.url
    terminal.say(
        f"Make a key at {provider.keys_at}"
        if hosted
        else f"For {values[provider.url_variable]}, leave the key empty if it needs none."
    )
    while True:
        label = "Paste the key (it is not shown): "
        key = (getpass.getpass(label) if sys.stdin.isatty() else input(label)).strip().strip("\"'")
        if key or not hosted:
            return key


def ask(label: str, usual: str) -> str:
    return input(f"{label} [{usual}]: ").strip() or usual


def agrees(question: str) -> bool:
    return ask(question, "y").lower() in ("y", "yes")


def save(file: Path, values: dict[str, str], outdated: set[str]) -> None:
    """An old value may be the only copy of a key, so it becomes a comment. Other lines stay."""
    old = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
    newline, text = "\r\n" if "\r\n" in old else "\n", ""
    for line in parse_stream(io.StringIO(old, newline="")):
        written = line.original.string
        if line.key in values or (line.key in outdated and line.value):
            blank = written.removesuffix(written.lstrip())
            is_same = line.value in ("", values.get(line.key)) and "#" not in written
            kept = [] if is_same else written.lstrip().splitlines(keepends=True)
            written = blank + "".join(f"# {part}" for part in kept)
        text += written
    if text and not text.endswith("\n"):
        text += newline
    text += "".join(f"{name}={quoted(value)}{newline}" for name, value in values.items())

    file.touch(0o600)
    file.chmod(0o600)  # The file is private before it holds the key.
    write_text(file.resolve(), text)


def quoted(value: str) -> str:
    if not set(value) & set(" #'\"\\"):
        return value
    return "'{}'".format(value.replace("\\", "\\\\").replace("'", "\\'"))


def warn_if_overruled(terminal: Terminal, chosen: Config) -> None:
    assert chosen.endpoint
    provider = chosen.provider
    wanted = {PROVIDER: provider.name, MODEL: chosen.model_id, provider.url_variable: ""}
    wanted |= dict.fromkeys(provider.key_variables, chosen.endpoint.key)
    if names := [n for n, value in wanted.items() if os.environ.get(n, "") not in ("", value)]:
        terminal.warn(
            f"Your shell sets {', '.join(names)}, which beats the file until you unset it."
        )
