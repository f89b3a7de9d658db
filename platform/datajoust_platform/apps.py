from celery.signals import task_postrun, task_prerun
from django.apps import AppConfig
from django.conf import settings
from django.core.checks import register
from django.core.signals import request_finished, request_started

from datajoust.data import file_cache
from datajoust.data.pretrained import allow_only
from datajoust_challenges.base import extensions
from datajoust_platform import checks, logs


class PlatformConfig(AppConfig):
    name = "datajoust_platform"

    def ready(self) -> None:
        # Makes ours the default Celery app, through which the domain apps send tasks by name.
        import datajoust_worker.app  # noqa: F401
        from datajoust_platform.accounts import providers  # noqa: F401

        extensions.app_modules("hooks")
        allow_only(settings.ALLOWED_MODELS)
        register(checks.doubtful_settings, checks.TAG)
        logs.follow_submissions()
        for begun, ended in ((request_started, request_finished), (task_prerun, task_postrun)):
            begun.connect(file_cache.begin_work)
            ended.connect(file_cache.end_work)
