"""The Celery app, and its one task."""

import os
import tempfile
import time
from pathlib import Path

from celery import Celery, signals

app = Celery("tasks", broker=os.environ.get("BROKER", "redis://127.0.0.1:6379"))
app.conf.task_acks_late = os.environ.get("ACKS_LATE") == "true"
# By default a task comes back after an hour, and workers look for such tasks every 100 s. The timeout must outlast a
# task and its wait in the worker, or tasks that are still running are handed out again.
app.conf.broker_transport_options = {
    "visibility_timeout": 15,
    "unacked_restore_interval": 1,
    "unacked_restore_throttle": 1,
}


@app.task
def work() -> None:
    time.sleep(6)


@signals.task_received.connect
def become_ready(**_: object) -> None:
    Path(tempfile.gettempdir(), "ready").touch()
