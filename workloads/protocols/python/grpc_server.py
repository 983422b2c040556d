"""grpcio's server. The argument is the grace, in seconds, that it gives to `stop`."""

import os
import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc


def check(_request: bytes, _context: grpc.ServicerContext) -> bytes:
    time.sleep(random.uniform(0.3, 0.5))
    return b""


signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
signal.signal(signal.SIGTERM, lambda *_: None)  # a container's first process gets only the signals that it handles
methods = {"Check": grpc.unary_unary_rpc_method_handler(check)}
server = grpc.server(ThreadPoolExecutor(100), [grpc.method_handlers_generic_handler("grpc.health.v1.Health", methods)])
server.add_insecure_port(os.environ.get("ADDRESS", "127.0.0.1:8080"))
server.start()
signal.sigwait([signal.SIGTERM])
server.stop(float(sys.argv[1])).wait()
