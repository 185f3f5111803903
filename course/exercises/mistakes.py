"""Loading a learner's file so that any mistake in it is reported with its line.

The dispatcher turns a tool's exception into a result, and a thread may drop one. So we cannot wait
for a traceback: the body of each function goes inside a `with` block, which sees it on its way out.
"""

import ast
import sys
from pathlib import Path
from traceback import FrameSummary, StackSummary, extract_stack, extract_tb
from types import ModuleType

from common.ports import Display
from common.types import Halt

# Nobody means to cause these, even in our code.
TYPOS = NameError, AttributeError, TypeError, KeyError, IndexError, RecursionError


class Stopped(SystemExit):
    """Ends a loop of the learner's. It is no Exception, so that their `except` cannot keep it."""


class Watch:
    def __init__(self) -> None:
        self.files: dict[str, Path] = {}  # by full path: the name to show
        self.display = Display()
        self.mistakes: list[str] = []
        self.unwritten = ""  # a function that was called before it was written
        self.fell_off = ""  # the last function that ended with no `return`, though it needs one
        self.helps = True  # False if the learner is meant to find the cause alone
        self.over = False  # once set, each of their loops ends at its next round

    def load(self, path: Path, module: ModuleType, moved: dict[str, str] | None = None) -> None:
        module.__file__ = name = str(path.resolve())
        self.files[name] = path
        if b"\0" in (source := path.read_bytes()):
            raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8.")
        tree = ast.parse(source, name)
        for node in list(ast.walk(tree)):
            instrument(node)
            if isinstance(node, ast.ImportFrom) and moved and node.module in moved:
                node.module = moved[node.module]
        vars(module)["__watch__"] = self
        try:
            exec(compile(tree, name, "exec"), vars(module))
        except SystemExit as leaving:  # Its exit code could pass for ours.
            raise ImportError(f"{path} raises SystemExit as it loads. Take that out.") from leaving

    # What `instrument` puts into the learner's code.

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not isinstance(error, Exception) or isinstance(error, Halt) or hasattr(error, "seen"):
            return
        vars(error)["seen"] = True  # It may pass through several of their functions.
        last = extract_tb(error.__traceback__)[-1]
        theirs = last.filename in self.files
        if isinstance(error, NotImplementedError):
            self.unwritten = self.explain(error)
        elif (last.line or "").startswith("raise ") and (theirs or not isinstance(error, TYPOS)):
            if theirs:  # Most likely a refusal that they meant.
                self.display.note(f"  {type(error).__name__}, raised at {self.place(last)}")
        elif theirs or isinstance(error, TYPOS):
            self.mistakes.append(self.explain(error))
            self.display.error(self.mistakes[-1])

    def next_round(self) -> None:
        if self.over:
            raise Stopped

    def no_return(self) -> None:
        frame = extract_stack(limit=2)[0]
        self.fell_off = f"`{frame.name}` ({self.place(frame)}) had ended with no `return`."

    # Putting it into words.

    def explain(self, error: BaseException) -> str:
        what = f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename in self.files:
            frame = FrameSummary(error.filename, error.lineno, "", line=error.text or "")
            what = f"{type(error).__name__}: {error.msg}"
        elif found := self.deepest(extract_tb(error.__traceback__)):
            frame = found
        else:
            return f"{what}. {self.fell_off}" if self.fell_off else what
        if isinstance(error, NotImplementedError):
            return f"`{frame.name}` is not written yet ({self.place(frame)})."
        hint = f"\n{self.fell_off}" if self.fell_off and "NoneType" in what else ""
        return f"{what}\nat {self.place(frame)}: {frame.line}{hint}"

    def running(self) -> str:
        """The line of theirs that some thread is at now."""
        frames = (self.deepest(extract_stack(top)) for top in sys._current_frames().values())
        return next((f"{self.place(frame)}: {frame.line}" for frame in frames if frame), "")

    def deepest(self, stack: StackSummary) -> FrameSummary | None:
        return next((frame for frame in reversed(stack) if frame.filename in self.files), None)

    def place(self, frame: FrameSummary) -> str:
        return f"{self.files[frame.filename]}, line {frame.lineno}"


def instrument(node: ast.AST) -> None:
    """Add calls to the watch. Every line keeps its number."""
    if isinstance(node, ast.While | ast.For):
        node.body.insert(0, statement("__watch__.next_round()", node.lineno))
    elif isinstance(node, ast.FunctionDef):
        start = int(ast.get_docstring(node) is not None)
        block = statement("with __watch__: pass", node.lineno)
        assert isinstance(block, ast.With)
        block.body += node.body[start:]
        returns = ast.unparse(node.returns) if node.returns else "None"
        if "None" not in returns and not returns.startswith("Iterator"):
            block.body.append(statement("__watch__.no_return()", node.end_lineno or node.lineno))
        node.body[start:] = [block]


def statement(text: str, line: int) -> ast.stmt:
    return ast.increment_lineno(ast.parse(text), line - 1).body[0]
