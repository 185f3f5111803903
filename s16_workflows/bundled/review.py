"""Review a git diff from three angles, verify each finding, and return a report."""

import shlex
from dataclasses import dataclass

from s16_workflows.flow import Flow, Step

ANGLES = {
    "bugs": "wrong results, missed edge cases and broken callers",
    "security": "injection, leaked secrets, and input that is trusted too far",
    "tests": "changed behaviour that no test covers, and tests that were weakened",
}
MAX_FINDINGS = 10  # from one angle


@dataclass(frozen=True, order=True)
class Finding:
    file: str
    line: int
    problem: str


@dataclass
class Check:
    real: bool
    evidence: str


def run(flow: Flow, base: str = "HEAD") -> str:
    change = f"the change that `git diff {shlex.quote(base)} --` shows"
    if ".." not in base:  # The diff is then of the files as they are, but it leaves out new ones.
        change += ", with each new file that `git ls-files --others --exclude-standard` lists"
    ask = f"Review {change}, and the code around it. Give at most {MAX_FINDINGS} findings, on:"
    looks = [Step(name, f"{ask} {on}.", list[Finding], "explorer") for name, on in ANGLES.items()]
    findings = sorted({finding for found in flow.each(looks) for finding in found})

    # A fresh agent did not make the finding, so it is readier to reject one.
    doubt = f"A reviewer of {change} claims this. Read the code, and try to prove it wrong:"
    checks = flow.each(
        [Step(f"verify-{n}", f"{doubt} {f}", Check, "explorer") for n, f in enumerate(findings, 1)]
    )
    return report(base, list(zip(findings, checks, strict=True)))


def report(base: str, checked: list[tuple[Finding, Check]]) -> str:
    lines = [f"# Review of git diff {base}"]
    for title, real in ("Confirmed", True), ("Rejected", False):
        items = [
            f"- {finding.file}:{finding.line}: {finding.problem} ({check.evidence})"
            for finding, check in checked
            if check.real == real
        ]
        lines += ["", f"## {title}", *(items or ["None."])]
    return "\n".join(lines)
