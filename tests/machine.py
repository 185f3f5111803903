"""Skipping what this machine cannot run: a test is skipped when it reaches for what is missing."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import HTTPServer

import pexpect
import pytest

from common.runtime.system.commands import lacking
from common.runtime.system.current import SYSTEM
from course.demos.demo import Demo
from tests.helpers import need

WINDOWS = sys.platform == "win32"
NO_BASH, NO_GIT = lacking("bash"), lacking("git")
ABSENT = {name for name in ("git", "ps", "sh") if not shutil.which(name)}
posix = pytest.mark.skipif(WINDOWS, reason="this test needs POSIX signals, modes or terminals")


def has_sockets():
    """Wine refuses this option, which the SDKs set."""
    with socket.socket() as probe:
        try:
            probe.setsockopt(socket.IPPROTO_TCP, getattr(socket, "TCP_KEEPINTVL", 0x101), 60)
        except OSError:
            return False
    return True


HAS_SOCKETS = not WINDOWS or has_sockets()


def no_symlink(*_, **__):
    """Making one takes a right that most users lack. An exercise's check must cope with that."""
    need(threading.current_thread() is not threading.main_thread(), "symlinks")
    raise OSError("A required privilege is not held by the client")


@pytest.fixture(autouse=True)
def skip_when_it_reaches_for_what_is_missing(request, monkeypatch):
    if WINDOWS:
        monkeypatch.setattr(os, "symlink", no_symlink)
    if request.node.get_closest_marker("bare_machine"):
        return
    if NO_BASH:
        monkeypatch.setattr(SYSTEM, "shell", lambda command: need(None, "bash"))
    if NO_BASH or NO_GIT:
        monkeypatch.setattr(
            Demo, "needs", lambda self, *programs: [need(not lacking(p), p) for p in programs]
        )
    if ABSENT:
        start = subprocess.Popen.__init__

        def checked(process, args, *more, **options):
            name = str(args.split()[0] if isinstance(args, str) else args[0])
            process._child_created = False
            need(name not in ABSENT, name)
            start(process, args, *more, **options)

        monkeypatch.setattr(subprocess.Popen, "__init__", checked)
    if WINDOWS:
        for owner, name, what in (
            (os, "mkfifo", "named pipes"),
            (pexpect, "spawn", "a POSIX terminal"),
        ):
            monkeypatch.setattr(owner, name, lambda *_, w=what, **__: need(None, w), raising=False)
    if not HAS_SOCKETS:
        monkeypatch.setattr(HTTPServer, "__init__", lambda *_: need(None, "sockets"))
