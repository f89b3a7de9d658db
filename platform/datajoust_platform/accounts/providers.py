"""What the site adds to allauth's sign-in through a provider."""

from typing import Any

from allauth.account.models import EmailAddress
from allauth.account.utils import filter_users_by_email
from allauth.socialaccount.forms import SignupForm
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.signals import social_account_added, social_account_updated
from django import forms
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest

from datajoust_platform.accounts.models import User


def _vouched_for(sociallogin: SocialLogin) -> list[str]:
    return [one.email.lower() for one in sociallogin.email_addresses if one.verified]


@receiver([social_account_added, social_account_updated])
def verify_addresses(sociallogin: SocialLogin, **_: object) -> None:
    """Those that the account already lists, and that the provider says it has verified.

    allauth does this only for a new account, and on a site without mail there is no other way.
    """
    listed = EmailAddress.objects.filter(user=sociallogin.user, email__in=_vouched_for(sociallogin), verified=False)
    for address in listed:
        address.set_verified()  # unless another account has


class ProviderSignupForm(SignupForm):  # type: ignore[misc]
    """Anyone can type another's address. Its owner can take it from an account that has never verified it."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.claimable = [
            address
            for address in _vouched_for(self.sociallogin)
            if filter_users_by_email(address) and not EmailAddress.objects.is_verified(address)
        ]
        if self.claimable:
            self.fields["claim"] = forms.BooleanField(
                required=False,
                label="The other account with my address is not mine",
                help_text="It then loses the address. If it is yours, sign in to it and connect this provider instead.",
            )

    def _claims(self, address: str) -> bool:
        return address in self.claimable and bool(self["claim"].data)

    def validate_unique_email(self, value: str) -> str:
        return value if self._claims(value) else str(super().validate_unique_email(value))

    def save(self, request: HttpRequest) -> Any:
        with transaction.atomic():
            if self._claims(address := self.cleaned_data["email"]):
                EmailAddress.objects.filter(email=address, verified=False).delete()
                User.objects.filter(email__iexact=address).update(email="")
            return super().save(request)
