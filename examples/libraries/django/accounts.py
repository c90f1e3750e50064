"""Loses a race in get_or_create, and makes two deposits under select_for_update."""

import os

import django  # type: ignore[import-untyped]
from django.conf import settings  # type: ignore[import-untyped]
from django.db import models, transaction  # type: ignore[import-untyped]

# libpq takes the rest from the PG* variables.
database = {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}
settings.configure(DATABASES={"default": database, "rival": database})
django.setup()


class Account(models.Model):  # type: ignore[misc]  # Django ships no types
    id = models.AutoField(primary_key=True)
    name = models.TextField(unique=True)
    balance = models.IntegerField(default=0)

    class Meta:
        app_label = "bank"
        db_table = "account"


def let_the_rival_go_first(using: str, **_: object) -> None:
    if using == "default":
        Account.objects.using("rival").get_or_create(name="cafe")


models.signals.pre_save.connect(let_the_rival_go_first)
Account.objects.get_or_create(name="cafe")
models.signals.pre_save.disconnect(let_the_rival_go_first)

for _ in range(2):
    with transaction.atomic():
        account = Account.objects.select_for_update().get(name="shop")
        account.balance += 10
        account.save(update_fields=["balance"])
