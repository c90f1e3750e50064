"""Makes two deposits under with_for_update, then takes an advisory lock of each kind."""

from sqlalchemy import create_engine, func, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Account(Base):
    __tablename__ = "account"
    id: Mapped[int] = mapped_column(primary_key=True)
    balance: Mapped[int]


# libpq takes the address from the PG* variables.
engine = create_engine("postgresql+psycopg://")

for _ in range(2):
    with Session(engine) as session, session.begin():
        account = session.get_one(Account, 1, with_for_update=True)
        account.balance += 10

# A mistake: the commit gives the connection back to the pool, with the lock on it.
with Session(engine) as session:
    session.execute(select(func.pg_advisory_lock(42)))
    session.commit()
    session.execute(select(func.pg_advisory_unlock(42)))
    session.commit()

with Session(engine) as session, session.begin():
    session.execute(select(func.pg_advisory_xact_lock(42)))
