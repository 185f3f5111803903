"""Finding workflow files. A workspace's own are Python that we would run, so they need trust."""

import ast
import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from common.agent import Agent
from common.formats.schema import Signature
from common.services.frontmatter import read_markdown
from common.services.permissions.trust import trusted
from common.text import catalogue
from common.types import SetupError

BUNDLED = Path(__file__).parents[1] / "bundled"


@dataclass
class Workflow:
    path: Path
    source: str  # as it was when it was trusted, whatever the file holds by now
    summary: str

    @cached_property
    def run(self) -> Callable[..., Any]:
        module = ModuleType(f"oneloop_workflow_{self.path.stem}")
        sys.modules[module.__name__] = module  # Dataclasses look their module up.
        try:
            exec(compile(self.source, self.path, "exec"), vars(module))
        except Exception as error:
            raise SetupError(f"{self.path} does not load: {error!r}. Mend it.") from error
        function: Callable[..., Any] = module.run
        return function


class Library(dict[str, Workflow]):
    def function(self, name: str, args: dict[str, Any]) -> Callable[[Any], Any]:
        """The workflow, with its arguments checked and filled in."""
        if name not in self:
            raise SetupError(f"There is no workflow {name!r} here. There are: {', '.join(self)}.")
        run = self[name].run
        try:
            checked = Signature(run, {next(iter(inspect.signature(run).parameters))}).check(args)
        except ValueError as error:
            raise SetupError(f"Wrong arguments for {name}: {error}") from None
        return lambda flow: run(flow, **checked)

    def listing(self) -> str:
        return catalogue({name: workflow.summary for name, workflow in self.items()})


def load_workflows(agent: Agent) -> None:
    users, projects = (
        base / ".claude/workflows" for base in (agent.folders.user_home, agent.folders.project)
    )
    found = read_folder(agent, BUNDLED) + read_folder(agent, users)
    theirs = read_folder(agent, projects) if projects != users else []
    claims = [
        f"run {w.path.relative_to(agent.folders.project)} with your rights "
        f"(sha256 {hashlib.sha256(w.source.encode()).hexdigest()[:32]})"
        for w in theirs
    ]
    found += theirs if trusted(agent, "workflows", claims) else []
    agent.shared(Library).update({workflow.path.stem: workflow for workflow in found})


def read_folder(agent: Agent, folder: Path) -> list[Workflow]:
    found = []
    for path in sorted(folder.glob("*.py")):
        try:
            if not re.fullmatch(r"[\w-]+", path.stem):
                raise ValueError("its name must be of letters, digits and hyphens")
            source = read_markdown(agent, path)
            found.append(Workflow(path, source, summarise(source)))
        except (OSError, ValueError, SyntaxError) as error:
            agent.display.warn(f"{path} is skipped: {error}.")
        except (RecursionError, MemoryError):  # how Python's parser gives up
            agent.display.warn(f"{path} is skipped: it is nested too deep.")
    return found


def summarise(source: str) -> str:
    """Its docstring and arguments, read without running any of it."""
    module = ast.parse(source)
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and node.name == "run" and node.args.args:
            del node.args.args[0]
            if all(argument.annotation for argument in (*node.args.args, *node.args.kwonlyargs)):
                about = " ".join((ast.get_docstring(module) or "").split())
                return f"{about} Arguments: {ast.unparse(node.args) or 'none'}".strip()
    raise ValueError("it needs a function like `def run(flow, topic: str)`, with typed arguments")
