"""Where the journal is kept, and which queues this process works on."""

import logging
import os
from contextlib import ExitStack
from urllib.parse import urlsplit

from common.agent import Agent
from common.runtime.config import env_files, read_env
from common.runtime.saved.database import check_file
from common.runtime.saved.runs import Run
from common.types import SetupError

URL = "ONELOOP_DATABASE_URL"
SHARED = "workers"  # the pool of queues that all workers take from
FORMAT = "1"  # Fixed, or DBOS would strand old runs whenever our code changed.
STEPS_AT_ONCE = 4  # in one process


def shared_url(agent: Agent) -> str:
    if agent.conversation.about["scripted"]:  # A demo must not give work to real workers.
        return ""
    sources = [os.environ, *map(read_env, env_files(agent.folders.home))]
    url = next((source[URL] for source in sources if source.get(URL)), "")
    if url and not url.startswith(("postgresql://", "postgres://")):
        raise SetupError(f"{URL} must look like postgresql://USER@HOST/DATABASE, or be unset.")
    return url.replace("postgres://", "postgresql://", 1)


def claim_pool(agent: Agent, url: str, running: ExitStack) -> tuple[str, str]:
    """The pool that our runs go to, and our name. Two with one name would repeat each other."""
    me, worker = Run(), agent.options.worker
    if not url:  # Queues of our own, so that another open program does not take our steps.
        me.announce(agent.folders.store)
        running.callback(me.end, agent.folders.store)
        return me.id, me.id

    import psycopg

    try:  # DBOS would try again for ever.
        db = running.enter_context(psycopg.connect(url, autocommit=True, connect_timeout=10))
        lock = db.execute("SELECT pg_try_advisory_lock(hashtext(%s))", [worker or me.id]).fetchone()
    except psycopg.Error as error:
        password = urlsplit(url.replace("[", "").replace("]", "")).password or "\0"
        why = " ".join(str(error).replace(password, "***").split())
        raise SetupError(f"Cannot use the database in {URL}. Start or create it. ({why})") from None
    if lock != (True,):
        raise SetupError(f"A worker named {worker} is running already. Choose another name.")
    return SHARED, worker or me.id


def launch(agent: Agent, url: str, name: str, queues: tuple[str, str], running: ExitStack) -> None:
    from dbos import DBOS

    logging.getLogger("dbos").handlers = [logging.NullHandler()]  # We report failures ourselves.
    file = agent.folders.store / "workflows.sqlite"
    if not url:
        check_file(file)  # DBOS would meet the damage later, and on a thread of its own.
    DBOS(
        config={
            "name": "oneloop",
            "system_database_url": url or f"sqlite:///{file}",
            "application_version": FORMAT,
            "executor_id": name,  # At launch, DBOS takes up what this name was running.
            "notification_listener_polling_interval_sec": 0.1,
        }
    )
    DBOS.listen_queues(queues if agent.options.worker or not url else [])
    try:
        DBOS.launch()
    except Exception as error:
        cure = "Check that it can be written to. If it is damaged, move it away to start afresh."
        why = str(error).partition("\n")[0]
        raise SetupError(f"Cannot use {URL if url else file} ({why}). {cure}") from None
    # Two queues, or runs that wait for their steps could take up all the places.
    for queue, limit in zip(queues, (None, STEPS_AT_ONCE), strict=True):
        DBOS.register_queue(queue, worker_concurrency=limit, polling_interval_sec=0.1)
        if not url:
            running.callback(DBOS.delete_queue, queue)
