"""The tables of a new SQLite database, made straight from the models.

Replaying the migrations takes ten times as long, since SQLite copies a table for most changes to it. A test holds that
both ways give the same database.
"""

from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


def create_tables_if_new() -> None:
    if connection.vendor != "sqlite" or connection.introspection.table_names():
        return
    migrations = MigrationLoader(None).graph.nodes
    with connection.schema_editor() as editor:  # one transaction
        editor.create_model(MigrationRecorder.Migration)
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        MigrationRecorder(connection).migration_qs.bulk_create(
            MigrationRecorder.Migration(app=app, name=name) for app, name in migrations
        )
        call_command("createcachetable")
