"""Exercise s10: claim a task, exactly once.

`db` is an sqlite3 connection that commits each statement by itself, with two tables:

    tasks (id, status, owner)    status is 'pending', 'claimed' or 'completed'
    needs (task, needed)         `task` cannot start until `needed` is completed

ready(db) returns the ids of the pending tasks whose needs are all completed, sorted.

claim(db, id, owner) marks a ready task as claimed by `owner` and returns True. For any other
task it changes nothing and returns False. Other processes are claiming too, and one of them may
act between any two of your statements.

Check your work with: oneloop check s10
"""

from sqlite3 import Connection


def ready(db: Connection) -> list[str]:
    raise NotImplementedError


def claim(db: Connection, id: str, owner: str) -> bool:
    raise NotImplementedError
