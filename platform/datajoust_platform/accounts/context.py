from django.conf import settings
from django.http import HttpRequest


def features(request: HttpRequest) -> dict[str, bool]:
    return {
        "mail_is_configured": settings.MAIL_IS_CONFIGURED,
        "has_providers": bool(settings.SOCIALACCOUNT_PROVIDERS),
        "has_signed_links": bool(settings.S3_PUBLIC_URL),
    }
