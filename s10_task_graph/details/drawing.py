"""The board as a tree of bounded size. A task hangs under the last one that it needs."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from sqlite3 import Row

from common.text import clip_line
from s10_task_graph.idea import READY, Board, column

MAX_SHOWN = 50
STATES = ("claimed", "ready", "failed", "blocked", "completed")  # the most pressing first
STATE = f"CASE WHEN {READY} THEN 'ready' WHEN status = 'pending' THEN 'blocked' ELSE status END"
SOUND = """typeof(id) = 'text' AND id != ''
           AND coalesce(status, '') IN ('pending', 'claimed', 'failed', 'completed')"""


def draw(board: Board) -> str:
    with board.open() as db:
        query = f"SELECT rowid, id, subject, owner, note, {STATE} AS state FROM tasks WHERE {SOUND}"
        damaged = column(db, f"SELECT quote(id) FROM tasks WHERE NOT ({SOUND}) LIMIT {MAX_SHOWN}")
        tasks = db.execute(query).fetchall()
        shown = sorted(tasks, key=lambda task: STATES.index(task["state"]))[:MAX_SHOWN]
        query = "SELECT needed FROM needs WHERE task = ? ORDER BY rowid"
        needs = {task["id"]: column(db, query, task["id"]) for task in shown}

    under: dict[str, list[Row]] = defaultdict(list)
    for task in sorted(shown, key=lambda task: task["rowid"]):
        under[next((id for id in reversed(needs[task["id"]]) if id in needs), "")].append(task)

    def branch(parent: str, margin: str) -> Iterator[str]:
        for task in under[parent]:
            last = task is under[parent][-1]
            joint, below = ("", "") if not parent else ("└─ ", "   ") if last else ("├─ ", "│  ")
            yield margin + joint + line(task, [id for id in needs[task["id"]] if id != parent])
            yield from branch(task["id"], margin + below)

    counts = Counter(task["state"] for task in tasks)
    totals = ", ".join(f"{counts[state]:,} {state}" for state in STATES if counts[state])
    more = f"; {MAX_SHOWN} are shown" if len(tasks) > MAX_SHOWN else ""
    lines = [*branch("", ""), totals + more] if tasks else ["There are no tasks."]
    if damaged:
        where = f"Mend or delete their rows in {board.store / 'tasks.sqlite'}"
        lines.append(f"These are damaged, and left out: {', '.join(damaged)}. {where}")
    return "\n".join(lines)


def line(task: Row, other_needs: list[str]) -> str:
    owner = f" by {task['owner']}" if task["state"] == "claimed" else ""
    needs = f" (needs {', '.join(map(str, other_needs))})" if other_needs else ""
    note = f" - {task['note']}" if task["state"] == "failed" and task["note"] else ""
    text = f"{task['id']} [{task['state']}{owner}] {task['subject']}{needs}{note}"
    return clip_line(text, 200)
