"""The same answer for gunicorn and for uvicorn. gunicorn's must outlast preStop, as it keeps no connection alive."""

import asyncio
import random
import time


def wsgi(environ, start_response):
    time.sleep(random.uniform(3, 4))
    start_response("200 OK", [("Content-Length", "2")])
    return [b"ok"]


async def asgi(scope, receive, send):
    await asyncio.sleep(random.uniform(0.3, 0.5))
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"2")]})
    await send({"type": "http.response.body", "body": b"ok"})
