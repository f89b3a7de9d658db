"""What the site adds to allauth's sign-in through a provider."""

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.signals import social_account_added, social_account_updated
from django.dispatch import receiver


@receiver([social_account_added, social_account_updated])
def verify_addresses(sociallogin: SocialLogin, **_: object) -> None:
    """Those that the account already lists, and that the provider says it has verified.

    allauth does this only for a new account, and on a site without mail there is no other way.
    """
    vouched = [one.email.lower() for one in sociallogin.email_addresses if one.verified]
    for address in EmailAddress.objects.filter(user=sociallogin.user, email__in=vouched, verified=False):
        address.set_verified()  # unless another account has
