"""A real gRPC server for the schema in the current folder. It prints its port, and then each request as JSON."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf.json_format import MessageToJson
from grpc_reflection.v1alpha import reflection

sys.path.insert(0, ".")
messages, services = grpc.protos_and_services("shop/quotes.proto")


class Quotes(services.QuotesServicer):
    def Get(self, request, _context):
        sys.stdout.write(MessageToJson(request, indent=None) + "\n")
        return messages.Quote(cents=7 * request.item.count)

    def Watch(self, _request, context):
        while context.is_active():
            yield messages.Quote(cents=1)
            time.sleep(0.05)


server = grpc.server(ThreadPoolExecutor(8))
services.add_QuotesServicer_to_server(Quotes(), server)
if "reflect" in sys.argv:
    reflection.enable_server_reflection(["shop.Quotes"], server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
print(port, flush=True)
sys.stdin.read()
server.stop(None).wait()
