"""The schemas and the records that test_formats.py gives to Confluent's serializers."""
import json
import subprocess
from datetime import datetime, timezone
from decimal import Decimal

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

NOON = datetime(2026, 3, 14, 12, 0, 0, 123000, timezone.utc)
ITEM = {"sku": "é\"1", "quantity": -2, "price": Decimal("9.95")}
ORDER = {"time": NOON, "status": "PAID", "buyer": {"id": "b7"}, "gift": None, "items": [ITEM, ITEM],
         "points": {"a": 2**40}, "note": "soon"}
ORDER_AS_JSON = {**ORDER, "time": "2026-03-14T12:00:00.123Z", "status": "paid"}


def record(name, **fields):
    return {"type": "record", "name": name, "namespace": "shop",
            "fields": [{"name": field, "type": kind} for field, kind in fields.items()]}


MILLIS = {"type": "long", "logicalType": "timestamp-millis"}
PRICE = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
AVRO_ITEM = record("Item", sku="string", quantity="int", price=PRICE)
AVRO_REFUND = record("Refund", time=MILLIS, shop="string", amount="double")


def avro_order(item="shop.Item", **more):
    """`item` is the name of a type that a reference gives, or the type itself."""
    return record("Order", **more, time=MILLIS, status={"type": "enum", "name": "Status",
                                                        "symbols": ["CANCELLED", "PAID"]},
                  buyer=record("Buyer", id="string"), items={"type": "array", "items": item},
                  gift=["null", "shop.Item"], points={"type": "map", "values": "long"}, note=["null", "string"])


PROTO_FILES = {
    "item.proto": """syntax = "proto3"; package shop;
        message Item { string sku = 1; sint32 quantity = 2; string price = 3; }""",
    "order.proto": """syntax = "proto3"; package shop;
        import "item.proto"; import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
        enum Status { STATUS_PAID = 0; STATUS_CANCELLED = 1; }
        message Refund { google.protobuf.Timestamp time = 1; double amount = 2; }
        message Order {
          message Buyer { string id = 1; }
          google.protobuf.Timestamp time = 1; Status status = 2; Buyer buyer = 3; Item gift = 4;
          repeated Item items = 5; map<string, fixed64> points = 6; google.protobuf.StringValue note = 7;
          repeated int32 unread = 20;
        }""",
}


def compile_protos(folder, files):
    """Gives a function from a message's full name to its class."""
    for name, text in files.items():
        (folder / name).write_text(text)
    subprocess.run(["protoc", "--include_imports", "--descriptor_set_out=set.bin", *files], cwd=folder, check=True)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((folder / "set.bin").read_bytes()).file:
        pool.Add(file)
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def json_lines(path):
    return [json.loads(line, parse_float=Decimal) for line in path.read_text().splitlines()] if path.exists() else []
