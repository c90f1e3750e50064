"""This worker builds a report under an advisory lock, which it takes and releases on one connection."""

import os

import psycopg
from psycopg_pool import ConnectionPool


def report_once(pool: ConnectionPool, account: int) -> None:
    with pool.connection() as conn:
        conn.execute("SELECT pg_advisory_lock(%s)", [account])
        try:
            build_unless_there(conn, account)
        finally:
            conn.execute("SELECT pg_advisory_unlock(%s)", [account])


def build_unless_there(conn: psycopg.Connection, account: int) -> None:
    if not conn.execute("SELECT 1 FROM report WHERE account = %s", [account]).fetchone():
        conn.execute("INSERT INTO report VALUES (%s)", [account])


with ConnectionPool(os.environ["DATABASE_URL"], min_size=3, kwargs={"autocommit": True}) as pool:
    pool.wait()
    report_once(pool, 17)
