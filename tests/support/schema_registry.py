"""A stand-in for a Confluent-compatible schema registry, on loopback and in memory, for tests and benchmarks.

As a program it prints its URL, and ends with its standard input. There, the line `down` makes it answer every request
with 503 until the line `up`; it prints each such line back once it holds.

It does not parse schemas beyond JSON's syntax, and so cannot tell whether a new version is compatible.
"""

from __future__ import annotations

import argparse
import base64
import json
import ssl
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote, urlsplit

Json = dict[str, Any]


class Refusal(Exception):
    """The first three digits of a registry's error code are the HTTP status."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.status = int(str(code)[:3])


@dataclass(frozen=True)
class Reference:
    name: str
    subject: str
    version: int


@dataclass(frozen=True)
class Schema:
    text: str
    type: str = "AVRO"
    references: tuple[Reference, ...] = ()

    @staticmethod
    def from_request(body: bytes) -> Schema:
        try:
            request = json.loads(body)
            return Schema(request["schema"], request.get("schemaType") or "AVRO",
                          tuple(Reference(**reference) for reference in request.get("references") or ()))
        except (ValueError, KeyError, TypeError) as error:
            raise Refusal(400, f"Malformed request: {error!r}") from error

    def identity(self) -> Schema:
        """The same for two schemas that differ only in JSON's spaces."""
        if self.type not in ("AVRO", "JSON", "PROTOBUF") or not isinstance(self.text, str):
            raise Refusal(42201, f"Invalid schema of type {self.type}")
        try:
            return self if self.type == "PROTOBUF" else Schema(json.dumps(json.loads(self.text)), self.type,
                                                               self.references)
        except ValueError as error:
            raise Refusal(42201, f"Invalid schema: {error}") from error

    def as_json(self) -> Json:
        """Confluent's registry leaves out the type of an Avro schema, and an empty list of references."""
        fields: Json = {"schema": self.text}
        if self.type != "AVRO":
            fields["schemaType"] = self.type
        if self.references:
            fields["references"] = [vars(reference) for reference in self.references]
        return fields


class Store:
    """Ids and versions count from 1. Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._schemas: list[Schema] = []
        self._ids: dict[Schema, int] = {}
        self._subjects: dict[str, list[int]] = {}

    def register(self, subject: str, schema: Schema) -> int:
        """Its id, which is the same under every subject."""
        with self._lock:
            for reference in schema.references:
                if not 1 <= reference.version <= len(self._subjects.get(reference.subject, ())):
                    raise Refusal(42201, f"Invalid schema: there is no {reference}")
            schema_id = self._ids.setdefault(schema.identity(), len(self._schemas) + 1)
            if schema_id > len(self._schemas):
                self._schemas.append(schema)
            if schema_id not in self._subjects.setdefault(subject, []):
                self._subjects[subject].append(schema_id)
            return schema_id

    def schema(self, schema_id: int) -> Schema:
        with self._lock:
            if not 1 <= schema_id <= len(self._schemas):
                raise Refusal(40403, f"Schema {schema_id} not found")
            return self._schemas[schema_id - 1]

    def subjects(self) -> list[str]:
        with self._lock:
            return sorted(self._subjects)

    def ids(self, subject: str) -> list[int]:
        """Of its versions, in order."""
        with self._lock:
            if subject not in self._subjects:
                raise Refusal(40401, f"Subject '{subject}' not found.")
            return list(self._subjects[subject])

    def version(self, subject: str, version: str) -> Json:
        ids = self.ids(subject)
        if version in ("latest", "-1"):
            version = str(len(ids))
        if not version.isdecimal() or int(version) == 0:
            raise Refusal(42202, f"The specified version '{version}' is not a valid version id.")
        if int(version) > len(ids):
            raise Refusal(40402, f"Version {version} not found.")
        schema_id = ids[int(version) - 1]
        return {"subject": subject, "version": int(version), "id": schema_id, **self.schema(schema_id).as_json()}

    def look_up(self, subject: str, schema: Schema) -> Json:
        with self._lock:
            ids, schema_id = self.ids(subject), self._ids.get(schema.identity(), 0)
        if schema_id not in ids:
            raise Refusal(40403, "Schema not found")
        return self.version(subject, str(ids.index(schema_id) + 1))


class SchemaRegistry(ThreadingHTTPServer):
    """Serves from threads of its own inside a `with`. `login` is USER:PASSWORD, and `cert` and `key` are PEM files."""

    def __init__(self, login: str | None = None, cert: str | None = None, key: str | None = None,
                 port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.store = Store()
        self.down = False
        """While it is set, every answer is 503."""
        self.incompatible = False
        """While it is set, no schema is compatible with any subject."""
        self.requests: list[str] = []
        """Each as `METHOD PATH`, refused or not."""
        self.url = f"{'https' if cert else 'http'}://127.0.0.1:{self.server_port}"
        self._authorization = login and "Basic " + base64.b64encode(login.encode()).decode()
        if cert:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(cert, key)
            # The handshake is left to each connection's thread, so that a silent client holds up no other.
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def __enter__(self) -> SchemaRegistry:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Tests kill their clients, and make them distrust the certificate."""
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)

    def answer(self, method: str, target: str, authorization: str | None, body: bytes) -> object:
        self.requests.append(f"{method} {target}")
        if self.down:
            raise Refusal(503, "Service Unavailable")
        if self._authorization and authorization != self._authorization:
            raise Refusal(401, "Unauthorized")
        match [method, *map(unquote, urlsplit(target).path.strip("/").split("/"))]:
            case ["GET", "schemas", "ids", number] if number.removeprefix("-").isdecimal():
                return self.store.schema(int(number)).as_json()
            case ["GET", "subjects"]:
                return self.store.subjects()
            case ["POST", "compatibility", "subjects", _, "versions", _]:
                return {"is_compatible": not self.incompatible}
            case ["POST", "subjects", subject]:
                return self.store.look_up(subject, Schema.from_request(body))
            case ["POST", "subjects", subject, "versions"]:
                return {"id": self.store.register(subject, Schema.from_request(body))}
            case ["GET", "subjects", subject, "versions"]:
                return list(range(1, len(self.store.ids(subject)) + 1))
            case ["GET", "subjects", subject, "versions", version]:
                return self.store.version(subject, version)
        raise Refusal(404, "HTTP 404 Not Found")


class Handler(BaseHTTPRequestHandler):
    server: SchemaRegistry
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, answer = 200, self.server.answer(self.command, self.path, self.headers.get("Authorization"), body)
        except Refusal as refusal:
            status, answer = refusal.status, {"error_code": refusal.code, "message": str(refusal)}
        text = json.dumps(answer).encode()
        self.send_response(status)
        if status == 401:
            self.send_header("WWW-Authenticate", 'Basic realm="registry"')
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = respond

    def log_message(self, format: str, *args: Any) -> None:
        """`SchemaRegistry.requests` is the log."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--login", metavar="USER:PASSWORD", help="require basic authentication")
    parser.add_argument("--cert", metavar="FILE", help="serve TLS with this certificate")
    parser.add_argument("--key", metavar="FILE", help="its private key, unless that is in the same file")
    parser.add_argument("--port", type=int, default=0, help="by default, any that is free")
    with SchemaRegistry(**vars(parser.parse_args())) as registry:
        print(registry.url, flush=True)
        for word in map(str.strip, sys.stdin):
            if word not in ("down", "up"):
                sys.exit(f"expected 'down' or 'up', not '{word}'")
            registry.down = word == "down"
            print(word, flush=True)


if __name__ == "__main__":
    main()
