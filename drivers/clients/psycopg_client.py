"""Prints all that psycopg gets. With the argument "typical", it is an ordinary short session."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import psycopg
from psycopg.rows import TupleRow
from psycopg.types.json import Jsonb

Connection = psycopg.Connection[TupleRow]


def connect() -> Connection:
    return psycopg.connect(autocommit=True, max_protocol_version="3.2", options="-c TimeZone=Asia/Tokyo")


def show(cursor: psycopg.Cursor[TupleRow]) -> None:
    columns = [(column.name, column.type_code) for column in cursor.description or []]
    print(cursor.statusmessage, columns, cursor.fetchall() if columns else None)


@contextmanager
def failing(conn: Connection) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        fields = error.diag
        print("error", error.sqlstate, fields.message_primary, fields.message_detail, fields.statement_position)
        print(fields.constraint_name, fields.context, fields.source_function, conn.info.transaction_status.name)
    else:
        sys.exit("a statement that must fail did not")


def startup(conn: Connection) -> None:
    print(conn.info.server_version, conn.info.timezone, conn.info.encoding, conn.pgconn.ssl_in_use)
    print(conn.execute("SELECT pg_backend_pid()").fetchone() == (conn.info.backend_pid,))
    if conn.info.server_version >= 180000:
        print("protocol", conn.info.full_protocol_version)
    conn.execute("SET application_name = renamed")
    print(conn.info.parameter_status("application_name"))


def values(conn: Connection) -> None:
    sent: list[object] = [None, True, -7, 2**62, 1.5, Decimal("12345.678900"), "it's \\ é 🐘 $1", b"\x00\xff'"]
    sent += [date(2024, 2, 29), datetime(2024, 2, 29, 1, 2, 3, 4, UTC), timedelta(days=1, seconds=2)]
    sent += [UUID(int=7), [1, None, 3], Jsonb({"a": [1, "'"]})]
    for value in sent:
        show(conn.execute("SELECT %t", [value]))
        show(conn.execute("SELECT %b", [value], binary=True))


def prepared(conn: Connection) -> None:
    for n in range(8):
        show(conn.execute("SELECT %s + 1", [n]))
    show(conn.execute("SELECT statement FROM pg_prepared_statements"))
    show(conn.execute("SELECT FROM accounts WHERE false"))
    show(conn.execute(""))
    cursor = conn.execute("SELECT 1; SELECT 2")
    show(cursor)
    cursor.nextset()
    show(cursor)


def transactions(conn: Connection) -> None:
    conn.add_notice_handler(lambda notice: print("notice", notice.severity, notice.message_primary))
    conn.execute("DO $$ BEGIN RAISE NOTICE 'one'; RAISE WARNING 'two'; END $$")
    with conn.transaction():
        show(conn.execute("UPDATE accounts SET balance = balance - %s WHERE id = 1 RETURNING *", [10]))
        with failing(conn), conn.transaction():
            conn.execute("UPDATE accounts SET balance = %s", [-1])
    with failing(conn):
        conn.execute("SELECT %s, missing FROM accounts", ["a long value before the fault"])
    show(conn.execute("TABLE accounts"))


def executemany(conn: Connection) -> None:
    cursor = conn.cursor()
    cursor.executemany("INSERT INTO notes VALUES (%s, %s) RETURNING id", [(n, "x") for n in range(20)], returning=True)
    print([result.fetchone() for result in cursor.results()])
    with failing(conn):
        cursor.executemany("INSERT INTO notes VALUES (%s)", [(20,), (0,), (21,)])
    show(conn.execute("DELETE FROM notes"))


def pipeline(conn: Connection) -> None:
    with conn.pipeline() as pipe:
        # A result is read before any Sync is sent.
        print(conn.execute("SELECT %s", ["flushed"]).fetchone())
        conn.execute("INSERT INTO notes VALUES (%s, 'kept')", [1])
        pipe.sync()
    with failing(conn), conn.pipeline():
        conn.execute("INSERT INTO notes VALUES (%s, 'rolled back')", [2])
        conn.execute("INSERT INTO notes VALUES (%s, 'fails')", [1])
        conn.execute("INSERT INTO notes VALUES (%s, 'skipped')", [3])
    show(conn.execute("DELETE FROM notes RETURNING *"))


def server_cursor(conn: Connection) -> None:
    with conn.transaction(), conn.cursor("numbers", scrollable=True) as cursor:
        cursor.execute("SELECT generate_series(1, %s::int)", [250])
        print(cursor.fetchmany(3))
        cursor.scroll(-2)
        print(list(cursor))
    print(list(conn.cursor().stream("SELECT generate_series(1, %s::int)", [5])))


def copy(conn: Connection) -> None:
    cursor = conn.cursor()
    with cursor.copy("COPY notes FROM STDIN") as rows:
        for n in range(100):
            rows.write_row((n, f"tab\t{n}" if n else None))
    print(cursor.rowcount)
    with failing(conn), cursor.copy("COPY notes FROM STDIN") as rows:
        rows.write("not a number\tx\n")
    try:
        with cursor.copy("COPY notes FROM STDIN") as rows:
            rows.write_row((1000, "given up"))
            raise ValueError("given up")
    except ValueError as error:
        print(error)
    for kind in ("csv", "binary"):
        with cursor.copy(f"COPY notes TO STDOUT (FORMAT {kind})".encode()) as rows:
            print([bytes(row) for row in rows])


def cancel(conn: Connection) -> None:
    with connect() as holder, ThreadPoolExecutor() as threads:
        holder.execute("SELECT pg_advisory_lock(1)")
        waiting = threads.submit(conn.execute, "SELECT pg_advisory_lock(%s)", [1])
        while not holder.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone():
            pass
        conn.cancel_safe()
        with failing(conn):
            waiting.result()
        show(holder.execute("SELECT pg_advisory_unlock(1)"))


def notifies(conn: Connection) -> None:
    conn.execute("LISTEN news")
    with connect() as sender:
        sender.execute("SELECT pg_notify('news', %s)", ["hello"])
        for got in conn.notifies(stop_after=1):
            print(got.channel, got.payload, got.pid == sender.info.backend_pid)


def typical() -> None:
    with psycopg.connect(os.environ["DATABASE_URL"], application_name="worker", prepare_threshold=0) as conn:
        conn.execute("SELECT pg_advisory_xact_lock(%s)", [42])
        [(balance,)] = conn.execute("SELECT balance FROM accounts WHERE id = %s", [1])
        conn.execute("UPDATE accounts SET balance = %s, owner = %s WHERE id = 1 RETURNING *", [balance - 10, "O'Hara"])


def everything() -> None:
    parts: list[Callable[[Connection], None]] = [startup, values, prepared, transactions, executemany, pipeline]
    with connect() as conn:
        for part in [*parts, server_cursor, copy, cancel, notifies]:
            print("#", part.__name__)
            part(conn)


if sys.argv[1:] == ["typical"]:
    typical()
else:
    everything()
