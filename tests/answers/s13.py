MAIL = "        if notice := self.agent.inbox.take():\n            return notice\n"
SLEEP = "self.agent.inbox.wait(LOOK_AGAIN)"
BUSY = "            self.agent.shared(Team).note_busy("
CRASH = """        except Exception as error:
            self.leave(f"I have crashed ({type(error).__name__}: {error}).")
"""
LEAVE = f"""        except Halt as halt:
            self.leave(f"I have stopped. {{halt}}")
{CRASH}        else:
            self.leave("I have stopped, as you asked.")
"""
LEAVE_AT_THE_END = """            why = "Goodbye."
        except Exception as error:
            why = f"Halted: {error}" if isinstance(error, Halt) else f"Broken: {error!r}"
        self.leave(why)
"""
CANCELLED = '        raise Halt("cancelled", "Interrupted.")\n'
ROUND = "        while not self.agent.cancel.is_set():\n"

BUILD_WRONG = [
    ("while its plan awaits approval", '== "submitted"', '== "needed"'),
    ("does not sleep", "inbox.take()", "inbox.take(LOOK_AGAIN)"),
    ("during the delivery", "claim=mark_taken", "claim=lambda done=mark_taken(): done"),
    ("did not run for each notice", ", claim=mark_taken", ""),
    (
        "only the mail that was sent with `wake`",
        "        if wake:\n            deliver",
        "        deliver",
    ),
    ("held during `note_busy`", f"    {BUSY}", BUSY),
    ("the lead was not told", "work is not None)", "True)"),
    ("never slept there", SLEEP, "pass"),
    ("each sleep must be short", SLEEP, "self.agent.inbox.wait(3600)"),
    ("no turn for SHUTDOWN", "if work is SHUTDOWN:", "if work == SHUTDOWN.text:"),
    ("it went round and round", ROUND, "        while True:\n"),
    ("raises Halt('cancelled'", CANCELLED, ""),
    (
        "called `leave` 2 times",
        "        else:\n            self.leave",
        "        finally:\n            self.leave",
    ),
    ("the lead is told 'the disk is full'", "{type(error).__name__}: {error}", "{type(error)}"),
]
BUILD_RIGHT = [
    (
        "leaves in one place, in other words",
        LEAVE,
        LEAVE_AT_THE_END,
        "[mail] From {sender}: {text}",
        "{text} (signed, {sender})",
    ),
    (
        "raises inside the loop, and skips the tried tasks by position",
        CANCELLED,
        "",
        ROUND,
        "        while True:\n            if self.agent.cancel.is_set():\n"
        '                raise Halt("cancelled", "Ctrl-C.")\n',
        "work is SHUTDOWN",
        "work == SHUTDOWN",
        "skip=self.tried",
        "sorted(self.tried)",
        MAIL,
        "        if self.agent.inbox:\n            return self.agent.inbox.take()\n",
    ),
]

TURN = "                report(run_turn(work))\n"
RELEASE = "                board.release()\n"
GOODBYE = "    board.release()\n    report(why)\n"
WARM_UP_WRONG = [
    ("Taking tasks before mail", "inbox.take() or board.claim()", "board.claim() or inbox.take()"),
    (
        "Taking tasks before mail",
        TURN,
        TURN + "                while task := board.claim():\n"
        "                    report(run_turn(task))\n",
    ),
    ("Asking the model whether there is work", "inbox.wait()", 'run_turn("Any work?")'),
    ("Leaving only when asked", "except Exception", "except OSError"),
    ("Leaving only when asked", 'why = f"I have crashed: {error}"', "return report(str(error))"),
    ("gave 'a late task' back before its turn", TURN, RELEASE + TURN),
    ("releases its task before it reports", GOODBYE, "    report(why)\n    board.release()\n"),
    ("it still holds 'task 1'", GOODBYE, "    report(why)\n"),
    ("one more report after STOP", GOODBYE, "    board.release()\n"),
    ("did not call that", "inbox.wait()", "pass"),
    ("it returned before either", "inbox.wait()", "inbox.wait(); break"),
    ("run_turn's answer, 'did mail 1'", "report(run_turn(work))", "run_turn(work)"),
    ("the exception's message", "crashed: {error}", "crashed."),
    ("STOP gets no turn", "!= STOP", '!= "STOP"'),
]
# The 0.1.0 task never forbids an earlier release, and offers no other way to be done with a task.
WARM_UP_RIGHT = [
    ("releases after each task", TURN, TURN + RELEASE),
    (
        "releases as each turn ends, so that it holds nothing as it leaves",
        TURN,
        "                try:\n                    answer = run_turn(work)\n"
        "                finally:\n                    board.release()\n"
        "                report(answer)\n",
        GOODBYE,
        "    report(why)\n",
    ),
    (
        "words its reports, and waits in every round",
        TURN + "            else:\n                inbox.wait()\n",
        '                report(text=f"Done: {run_turn(text=work)}")\n            inbox.wait()\n',
        "{error}",
        "{error!r}",
    ),
]
NOT_CODE = {}
