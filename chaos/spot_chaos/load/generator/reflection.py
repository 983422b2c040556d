"""Asking a gRPC server for its own schema."""

import time
from contextlib import suppress

import gevent  # type: ignore[import-untyped]
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import DecodeError
from grpc_reflection.v1alpha.reflection_pb2 import (  # type: ignore[import-untyped]
    ServerReflectionRequest,
    ServerReflectionResponse,
)

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos.load.generator.h2_connection import Http2Answer, Http2Connection
from spot_chaos.load.grpc_schema import GrpcMethod
from spot_chaos.load.http2_bytes import GRPC_HEADERS, grpc_frame, request_fields, take_grpc_messages
from spot_chaos.load.messages import LoadPlan
from spot_chaos.load.warmup import NO_SUCCESS_S, grpc_error

PATIENCE_S = 60.0
# Their messages are the same.
_PATHS = [f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo" for version in ("v1", "v1alpha")]
_UNAVAILABLE = "14"


def reflect(plan: LoadPlan) -> bytes:
    """The file that defines the plan's service and all that it imports, as a FileDescriptorSet."""
    files: dict[str, FileDescriptorProto] = {}
    service = plan.path.split("/")[1]
    wanted, asked = ServerReflectionRequest(file_containing_symbol=service), set[str]()
    with gevent.Timeout(PATIENCE_S, Inconclusive(f"the server's reflection did not answer within {PATIENCE_S:g} s")):
        while True:
            reply = _ask(plan, wanted)
            if not reply.HasField("file_descriptor_response"):
                raise BadInput(f"the server's reflection does not know {service}: check --path, or give --proto")
            found = map(FileDescriptorProto.FromString, reply.file_descriptor_response.file_descriptor_proto)
            files |= {file.name: file for file in found}
            missing = {name for file in files.values() for name in file.dependency} - files.keys() - asked
            if not missing:
                break
            wanted = ServerReflectionRequest(file_by_filename=min(missing))
            asked.add(min(missing))
    schema = FileDescriptorSet(file=files.values()).SerializeToString()
    GrpcMethod(schema, plan.path).request(plan.body)
    return schema


def _ask(plan: LoadPlan, request: ServerReflectionRequest) -> ServerReflectionResponse:
    for path in _PATHS:
        answer = _call(plan, path, grpc_frame(request.SerializeToString()))
        code = answer.field(b"grpc-status")
        if code == "0" and (messages := take_grpc_messages(answer.body)):
            with suppress(DecodeError):
                return ServerReflectionResponse.FromString(messages[0])
    got = grpc_error(int(code)) if code.isdecimal() else f"status {answer.status}"
    raise BadInput(f"--body and --expect-body need a schema, and the server's reflection gave {got}: give --proto")


def _call(plan: LoadPlan, path: str, body: bytes) -> Http2Answer:
    """A route that has just been made may take a moment to work."""
    fields = request_fields(plan.target, "POST", path, GRPC_HEADERS | plan.headers)
    give_up_at, problem = time.monotonic() + NO_SUCCESS_S, ""
    while time.monotonic() < give_up_at:
        for address in plan.target.addresses:
            connection, answer = Http2Connection(0.0, single_use=True), Http2Answer()
            try:
                connection.open(plan.target, address)
                connection.attend()
                connection.exchange(fields, body, answer)
                problem = "it is unavailable"
            except OSError as error:
                problem = error.strerror or str(error)
            finally:
                connection.hang_up()
            if connection.malformed:
                raise BadInput("the server's reflection gave an answer that is not HTTP/2")
            if answer.whole and answer.status < 500 and answer.field(b"grpc-status") != _UNAVAILABLE:
                return answer
        time.sleep(0.2)
    raise Inconclusive(f"cannot ask the server's reflection for its schema: {problem}")
