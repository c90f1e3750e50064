"""This worker pays 10 into an account. It locks the row as it reads the balance."""

import os

import psycopg


def deposit(conn: psycopg.Connection, account: int, amount: int) -> None:
    with conn.transaction():
        [(balance,)] = conn.execute("SELECT balance FROM account WHERE id = %s FOR UPDATE", [account])
        conn.execute("UPDATE account SET balance = %s WHERE id = %s", [balance + amount, account])


with psycopg.connect(os.environ["DATABASE_URL"]) as conn:
    deposit(conn, 1, 10)
