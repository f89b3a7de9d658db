from django.apps import AppConfig


class PlatformConfig(AppConfig):
    name = "datajoust_platform"

    def ready(self) -> None:
        # Makes ours the default Celery app, through which the domain apps send tasks by name.
        import datajoust_worker.app  # noqa: F401
