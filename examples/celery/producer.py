"""Each second, sends four tasks, and logs the ids of those that Redis holds."""

import json
import time

from redis import Redis
from tasks import app, work

TASKS_A_SECOND = 4


def held_by(redis: Redis) -> dict[str, object]:
    asked_at = time.time()
    queued, unacked = redis.pipeline().lrange("celery", 0, -1).hvals("unacked").execute()
    return {
        "ms": round(asked_at * 1000),
        "queued": [json.loads(message)["headers"]["id"] for message in queued],
        "unacked": [json.loads(delivery)[0]["headers"]["id"] for delivery in unacked],
    }


def main() -> None:
    with app.connection_for_write() as connection:
        connection.ensure_connection(interval_start=1, interval_step=0)
    redis = Redis.from_url(app.conf.broker_url)
    while True:
        for _ in range(TASKS_A_SECOND):
            work.delay()
            time.sleep(1 / TASKS_A_SECOND)
        print(json.dumps(held_by(redis)), flush=True)


if __name__ == "__main__":
    main()
