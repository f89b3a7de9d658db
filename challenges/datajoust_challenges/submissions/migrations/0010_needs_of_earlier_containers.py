import json
from typing import Any

from django.db import migrations


def state_needs(apps: Any, schema_editor: Any) -> None:
    """Of containers that wait, or may be retried. Without them, one would take a GPU that another job has."""
    evaluations = apps.get_model("submissions", "Evaluation").objects
    earlier = evaluations.filter(needs="").exclude(stage="").exclude(state="scored")
    for version in apps.get_model("hosting", "TrackVersion").objects.filter(pk__in=earlier.values("version")):
        limits = version.definition.get("container", {})
        needs = {"memory_mb": limits.get("memory_mb", 2048), "gpus": limits.get("gpus", 0), "engine": True}
        earlier.filter(version=version).update(needs=json.dumps(needs))


class Migration(migrations.Migration):
    dependencies = [("submissions", "0009_needs_and_gpus")]

    operations = [migrations.RunPython(state_needs, migrations.RunPython.noop)]
