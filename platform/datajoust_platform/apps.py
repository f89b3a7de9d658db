from django.apps import AppConfig
from django.conf import settings

from datajoust.prepare.pretrained import allow_only


class PlatformConfig(AppConfig):
    name = "datajoust_platform"

    def ready(self) -> None:
        # Makes ours the default Celery app, through which the domain apps send tasks by name.
        import datajoust_worker.app  # noqa: F401

        allow_only(settings.ALLOWED_MODELS)
