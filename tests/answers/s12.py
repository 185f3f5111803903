QUEUE = '                clock.queued.add(row["id"])\n'
PUT = '                agent.inbox.put(notice_for(agent, row["id"], row["prompt"]))\n'
LEAVE = "        finally:\n            clock.queued.discard(id)\n"
CLAIM = "        try:\n            return claim_slot("
READ = '        row = db.execute("SELECT * FROM schedules WHERE id = ?", [id]).fetchone()\n'
CHANGE = """\
        if row["recurring"] and (due := next_slot(row["schedule"], row["zone"], now)):
            db.execute("UPDATE schedules SET due = ? WHERE id = ?", (due, id))
        else:
            db.execute("DELETE FROM schedules WHERE id = ?", [id])
        return True
"""
SWAP = """    due = row["recurring"] and next_slot(row["schedule"], row["zone"], now)
    change = f"UPDATE schedules SET due = {due}" if due else "DELETE FROM schedules"
    with schedules.open() as db:
        return db.execute(f"{change} WHERE id = ? AND due = ?", [id, row["due"]]).rowcount == 1
"""
ROUND = "while not agent.shared(Clock).stopped.wait(TICK):"
MARK = 'return inner(call.marked(UNATTENDED, True) if agent.turn.origin == "schedule" else call)'

BUILD_WRONG = [
    ("start_clock itself ticked", "in_thread(keep_ticking)", "keep_ticking()"),
    ("no tick in a run with -p", "if not is_one_off(agent):", "if True:"),
    ("it went on ticking", ROUND, "while not time.sleep(TICK):"),
    ("when `tick` raises an OSError", "except (OSError, SetupError)", "except SetupError"),
    ("both got True", CHANGE, "    with schedules.open() as db:\n" + CHANGE),
    ("you nested two", READ, READ + "        schedules.rows()\n"),
    ("a schedule that fires once is deleted", 'row["recurring"] and ', ""),
    ("a row that cannot fire", " or not schedules.can_fire(row)", ""),
    ("which nobody has claimed", 'SET due = ? WHERE id = ?", (due, id)', 'SET due = ?", [due]'),
    ("there are 2", QUEUE, ""),
    ("in the inbox first", QUEUE + PUT, PUT + QUEUE),
    ("taken at 10:00", ", claim=claim", ""),
    ("when_idle=True", "when_idle=True, ", ""),
    ("Give the new call to `inner`", MARK, "call.marked(UNATTENDED, True)\n    return inner(call)"),
    ("origin is 'job'", 'origin == "schedule"', 'origin != "user"'),
]
BUILD_RIGHT = [
    ("changes the row only if it is as it was read", CHANGE, SWAP),
    (
        "other words, a tick before each sleep, and the id leaves first",
        "[schedule] {prompt}\\n(Schedule {id}. The user may be away.)",
        "Nobody may be here. Timer {id} says: {prompt}",
        f"{ROUND}\n                tick(agent)",
        "while not agent.shared(Clock).stopped.is_set():\n"
        "                tick(agent)\n                time.sleep(TICK)",
        LEAVE,
        "",
        CLAIM,
        f"        clock.queued.remove(id)\n{CLAIM}",
        MARK,
        'if agent.turn.origin == "schedule":\n'
        "        call = call.marked(UNATTENDED, True)\n    return inner(call)",
    ),
]

NEXT = "found.due = (now // found.every + 1) * found.every"
WARM_UP_WRONG = [
    (
        "Using the slot up in `tick`",
        "name not in queue]\n",
        "name not in queue]\n    for name in queue:\n        schedules[name].due += 60\n",
    ),
    ("Moving `due` on by one slot", NEXT, "found.due += found.every"),
    ("Not checking again in `claim`", "if found and found.due <= now", "if found"),
    (
        "Leaving the id in `queued`",
        "while queue:\n        name = queue.pop(0)",
        "for name in queue:",
    ),
    ("it is due at 6070", NEXT, "found.due = now + found.every"),
    ("the very list", "queue += [", "queue = queue + ["),
    ("not added again", " and name not in queue", ""),
    ("in the past is due too", "found.due <= now and", "found.due == now and"),
    ("first in the queue", "pop(0)", "pop()"),
    ("go on to the next name", "while queue:", "if queue:"),
    ("still in `schedules`", "del schedules[name]", "found.due = 10**9"),
]
WARM_UP_RIGHT = [
    (
        "steps over the slots",
        NEXT,
        "while found.due <= now:\n                found.due += found.every",
    ),
    (
        "queues in another order, and saves a new schedule",
        "in schedules.items()",
        "in reversed(schedules.items())",
        NEXT,
        "due = now - now % found.every + found.every\n"
        "            schedules[name] = Schedule(found.prompt, found.every, due, found.recurring)",
    ),
]
NOT_CODE = {}
