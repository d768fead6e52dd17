"""moto's server, made fast enough for Berth's timeouts.

To be able to roll a transaction back, moto copies the whole table and its stream once for each item in it. That soon
takes longer than Berth waits for DynamoDB. Here it makes one copy for each transaction, which shares the stream's
records and the items that the transaction does not update. It also builds its JSONPath parser once
for each path, and not eight times for each event. What moto accepts and answers is unchanged.
"""

import copy
import functools
import types

import jsonpath_ng.ext
from moto.dynamodb import models
from moto.dynamodb.models.table import StreamRecord
from moto.server import main

transact = models.DynamoDBBackend.transact_write_items
# By id, what a table's copy is made of. An object that stands for itself is shared.
copies: dict[int, object] = {}


def copy_once(value: object) -> object:
    return copy.deepcopy(value, copies if isinstance(value, models.Table) else None)


def transact_sharing(backend: models.DynamoDBBackend, transact_items: list[dict]) -> None:
    updates = [item["Update"] for item in transact_items if "Update" in item]
    updated = {id(backend.get_item(update["TableName"], update["Key"])) for update in updates}
    items = (item for table in backend.tables.values() for item in table.all_items())
    copies.clear()
    copies.update({id(item): item for item in items if id(item) not in updated})
    transact(backend, transact_items)


models.copy = types.SimpleNamespace(deepcopy=copy_once)
models.DynamoDBBackend.transact_write_items = transact_sharing
StreamRecord.__deepcopy__ = lambda record, _memo: record
jsonpath_ng.ext.parse = functools.cache(jsonpath_ng.ext.parse)
main(["-H", "127.0.0.1", "-p", "0"])
