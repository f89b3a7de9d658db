from typing import Any

from django.db import migrations


def note_every_board(apps: Any, schema_editor: Any) -> None:
    """The site then derives their placings by itself."""
    change = apps.get_model("leaderboards", "Change")
    change.objects.bulk_create(change(board=board) for board in apps.get_model("hosting", "Board").objects.all())


class Migration(migrations.Migration):
    dependencies = [("leaderboards", "0001_initial")]

    operations = [migrations.RunPython(note_every_board, migrations.RunPython.noop)]
