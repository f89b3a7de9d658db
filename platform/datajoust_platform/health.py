import logging
from collections.abc import Callable

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from datajoust_challenges.submissions.models import Evaluation

logger = logging.getLogger(__name__)


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """200 once the site can take a submission. That needs no broker and no worker: scoring can wait."""
    probes: dict[str, Callable[[], bool]] = {
        "database": Evaluation.objects.exists,
        "file store": lambda: default_storage.exists("healthz"),
    }
    for name, probe in probes.items():
        try:
            probe()
        except Exception as error:
            logger.warning("The %s does not answer: %s", name, error)
            return HttpResponse(f"The {name} does not answer.\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")
