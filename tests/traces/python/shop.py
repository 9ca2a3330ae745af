"""Fails in several ways, and prints each failure as a line of JSON."""

import asyncio
import json
import socket
import sqlite3
import sys
import traceback
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta


@dataclass
class Order:
    number: int
    id: uuid.UUID
    word: str


Step = Callable[[Order], object]


class HandlerError(Exception):
    pass


class OutOfStock(Exception):
    pass


def read_field(order: Order, name: str) -> int:
    return {"number": order.number}[name]


def connect(order: Order) -> None:
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        address = server.getsockname()
    with socket.socket() as client:
        client.connect(address)


def save(order: Order) -> None:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table orders (id text primary key)")
        database.executemany("insert into orders values (?)", [(str(order.id),)] * 2)


def reserve(order: Order) -> None:
    until = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=order.number)
    raise OutOfStock(f"sku '{order.word}' is gone until {until:%A, %d %B %Y}\nasked by {order.word}")


def cached(order: Order, load: Step) -> object:
    cache: dict[int, object] = {}
    try:
        return cache[order.number]
    except KeyError:
        return load(order)


CAUSES: dict[str, Step] = {
    "no price": lambda order: read_field(order, "price"),
    "no sku": lambda order: read_field(order, "sku"),
    "json": lambda order: json.loads(f'{{"id": {order.number}, "name": {order.word}}}'),
    "number": lambda order: int(order.word),
    "encoding": lambda order: (order.word.encode() + bytes([128 + order.number % 60])).decode(),
    "file": lambda order: open(f"invoices/{order.id}.pdf").close(),
    "refused": connect,
    "duplicate": save,
    "stock": reserve,
    "division after a miss": lambda order: cached(order, lambda o: o.number // 0),
    "index after a miss": lambda order: cached(order, lambda o: o.word[o.number]),
}


def listen(step: Step, order: Order) -> None:
    step(order)


def with_cause(step: Step, order: Order) -> None:
    try:
        listen(step, order)
    except Exception as error:
        raise HandlerError(f"order {order.id} failed") from error


def with_context(step: Step, order: Order) -> None:
    try:
        listen(step, order)
    except Exception:  # noqa: BLE001
        raise HandlerError(f"gave up on {order.number}")


def in_thread(step: Step, order: Order) -> None:
    with ThreadPoolExecutor() as pool:
        pool.submit(listen, step, order).result()


def in_task_group(step: Step, order: Order) -> None:
    async def run() -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(asyncio.to_thread(with_cause, step, order))

    asyncio.run(run())


def main() -> None:
    wrappers = [with_cause, with_context, in_thread, in_task_group]
    for cause, step in CAUSES.items():
        for index, word in enumerate(sys.argv[1:]):
            try:
                wrappers[index % len(wrappers)](step, Order(17 + 431 * index, uuid.uuid4(), word))
            except Exception as error:  # noqa: BLE001
                failure = {"type": type(error).__name__, "message": str(error), "stack": traceback.format_exc()}
                print(json.dumps({"cause": cause, **failure}))


if __name__ == "__main__":
    main()
