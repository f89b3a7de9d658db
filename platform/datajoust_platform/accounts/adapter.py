from typing import Any
from urllib.parse import urlencode

import qrcode
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import EmailVerificationStage
from allauth.account.utils import get_next_redirect_url
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.contrib.sites.shortcuts import get_current_site
from qrcode.image.svg import SvgPathFillImage

from datajoust_challenges.mail.services import write_about_account


class VerificationStage(EmailVerificationStage):  # type: ignore[misc]
    def handle(self) -> Any:
        return (None, True) if self.login.user and self.login.user.is_vouched_for else super().handle()


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def get_login_stages(self) -> list[str]:
        ours = f"{__name__}.VerificationStage"
        return [ours if stage.endswith(".EmailVerificationStage") else stage for stage in super().get_login_stages()]

    def is_reauthentication_required(self, **options: Any) -> bool:
        """Someone who has only ever signed in through a provider has nothing to be asked for."""
        user = self.request.user
        return bool(super().is_reauthentication_required(**options)) and (
            user.has_usable_password() or user.has_second_factor
        )

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """Every mail about an account comes through here. It is queued, so that no page depends on the mail server."""
        if settings.MAIL_IS_CONFIGURED:
            usual = {"request": self.request, "email": email, "current_site": get_current_site(self.request)}
            message = self.render_mail(template_prefix, email, usual | context)
            write_about_account(email, message.subject, message.body)

    def get_email_confirmation_url(self, request: Any, emailconfirmation: Any) -> str:
        """The link in the mail leads on to the page that the person came from."""
        url = super().get_email_confirmation_url(request, emailconfirmation)
        destination = request and get_next_redirect_url(request)
        return f"{url}?{urlencode({'next': destination})}" if destination else str(url)


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def build_totp_svg(self, url: str) -> str:
        """To stand in the page, since the content policy allows no `data:` image. It is on white in any theme."""
        return str(qrcode.make(url, image_factory=SvgPathFillImage, box_size=12).to_string(encoding="unicode"))
