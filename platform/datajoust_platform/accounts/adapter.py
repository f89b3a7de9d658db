from typing import Any
from urllib.parse import urlencode

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import EmailVerificationStage
from allauth.account.utils import get_next_redirect_url


class VerificationStage(EmailVerificationStage):  # type: ignore[misc]
    def handle(self) -> Any:
        return (None, True) if self.login.user and self.login.user.is_vouched_for else super().handle()


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def get_login_stages(self) -> list[str]:
        ours = f"{__name__}.VerificationStage"
        return [ours if stage.endswith(".EmailVerificationStage") else stage for stage in super().get_login_stages()]

    def get_email_confirmation_url(self, request: Any, emailconfirmation: Any) -> str:
        """The link in the mail leads on to the page that the person came from."""
        url, destination = (
            super().get_email_confirmation_url(request, emailconfirmation),
            request and get_next_redirect_url(request),
        )
        return f"{url}?{urlencode({'next': destination})}" if destination else str(url)
