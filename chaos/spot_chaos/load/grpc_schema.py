"""A gRPC service's schema, which turns JSON into its messages and back."""

import sys
import tempfile
from pathlib import Path

from google.protobuf import json_format
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, EncodeError
from google.protobuf.message_factory import GetMessageClass, GetMessages

from spot_chaos._util import shell
from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import read_bytes, read_text

LARGEST_SCHEMA = 16 << 20


def read_schema(path: Path) -> bytes:
    """A FileDescriptorSet, from a .proto file or from a file that holds one."""
    if not path.is_file():
        raise BadInput(f"--proto {path} is not a file")
    schema = _compile(path) if path.suffix.lower() == ".proto" else read_bytes(path, LARGEST_SCHEMA)
    try:
        if len(schema) <= LARGEST_SCHEMA and FileDescriptorSet.FromString(schema).file:
            return schema
    except DecodeError:
        pass
    raise BadInput(f"{path} is neither a .proto file nor a descriptor set of up to {LARGEST_SCHEMA >> 20} MiB")


def _compile(path: Path) -> bytes:
    """Imports are looked for in the file's folder, and in each one above it."""
    text = read_text(path, LARGEST_SCHEMA)
    with tempfile.TemporaryDirectory() as name:
        source, output = Path(name, "schema", path.name), Path(name, "descriptors")
        source.parent.mkdir()
        source.write_text(text, encoding="utf-8", newline="")  # protoc reads no other encoding
        roots = [f"--proto_path=={folder}" for folder in (source.parent, *path.resolve().parents)]
        flags = ["--include_imports", f"--descriptor_set_out={output}", *roots]
        try:
            shell.run(sys.executable, "-P", "-m", "grpc_tools.protoc", *flags, source)
        except shell.CommandFailed as error:
            problems = (error.stderr or str(error)).replace(str(source), str(path)).splitlines()[:10]
            raise BadInput("\n".join([f"{path} does not compile:", *problems])) from None
        return output.read_bytes()


class GrpcMethod:
    """The method that a path such as /shop.Quotes/Get names in a schema."""

    def __init__(self, schema: bytes, path: str) -> None:
        files, self._pool = FileDescriptorSet.FromString(schema).file, DescriptorPool()
        try:
            GetMessages(files, self._pool)
        except (TypeError, KeyError) as error:
            raise BadInput(f"the schema is not whole ({error}): give protoc --include_imports") from None
        methods = {
            f"/{service.full_name}/{method.name}": method
            for file in files
            for service in self._pool.FindFileByName(file.name).services_by_name.values()
            for method in service.methods
        }
        if path not in methods:
            raise BadInput(
                f"the schema has no method {path}: give --path one of {', '.join(list(methods)[:20]) or 'none'}"
            )
        self._method = methods[path]
        self._reply = GetMessageClass(self._method.output_type)
        self.streams: bool = self._method.server_streaming

    def request(self, json: bytes) -> bytes:
        message = GetMessageClass(self._method.input_type)()
        try:
            json_format.Parse(json or b"{}", message, descriptor_pool=self._pool)
            return message.SerializeToString()
        except (json_format.ParseError, UnicodeError, EncodeError) as error:
            raise BadInput(f"--body is not JSON for a {self._method.input_type.full_name}: {error}") from None

    def as_json(self, reply: bytes) -> str:
        """Empty for a message that does not fit the schema."""
        try:
            message = self._reply.FromString(reply)
            return json_format.MessageToJson(message, indent=None, descriptor_pool=self._pool, ensure_ascii=False)
        except DecodeError, json_format.Error, TypeError, ValueError:
            return ""
