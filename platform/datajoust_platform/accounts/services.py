"""What operators do to accounts, and what a person does to their own."""

import secrets

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import Count

from datajoust import Refused
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.hosting.services import set_organizer_role
from datajoust_challenges.mail.models import Letter
from datajoust_challenges.teams.members import forget
from datajoust_challenges.teams.signals import account_deleted
from datajoust_platform.accounts.models import USERNAME_VALIDATORS, User


@transaction.atomic
def activate(user: User) -> None:
    """The operator's word stands in for the mail that never came."""
    if user.is_deleted:
        raise NotAccepted(f"{user} has been deleted.")
    if user.email:
        if EmailAddress.objects.filter(email__iexact=user.email, verified=True).exclude(user=user).exists():
            raise NotAccepted(f"Another account has already verified the address of {user}.")
        address, _ = EmailAddress.objects.update_or_create(
            user=user, email=user.email.lower(), defaults={"verified": True}
        )
        address.set_as_primary()
    User.objects.filter(pk=user.pk).update(is_active=True, is_vouched_for=True)


def remove_second_factor(user: User) -> bool:
    """With its recovery codes. False if there was none."""
    return bool(Authenticator.objects.filter(user=user).delete()[0])


@transaction.atomic
def delete_account(user: User) -> None:
    """The row stays, emptied, so that boards and the audit log stay whole."""
    theirs = Challenge.objects.filter(pk__in=user.organized_challenges.all()).exclude(state=Challenge.State.DRAFT)
    if challenge := theirs.annotate(count=Count("organizers")).filter(count=1).first():
        raise NotAccepted(f"You are the only organizer of {challenge}. Add another, or make it a draft.")
    forget(user)
    user.submission_set.update(method="", description="", code_url="", file_name="submission", notify=False)
    account_deleted.send(User, person=user)
    addresses = EmailAddress.objects.filter(user=user)
    Letter.objects.filter(address__in=addresses.filter(verified=True).values("email")).delete()
    # An address that they have only typed may be another's, whose invitations must still go out.
    Letter.objects.filter(address__in=addresses.values("email"), challenge=None).delete()
    for related in ("emailaddress_set", "socialaccount_set", "invitations", "admissions", "notices", "tokens"):
        getattr(user, related).all().delete()
    remove_second_factor(user)
    for related in ("organized_challenges", "groups", "user_permissions"):
        getattr(user, related).clear()
    # Nobody can sign up under a name with a space.
    user.username, user.email, user.first_name, user.last_name = f"deleted {user.pk}", "", "", ""
    user.is_active = user.is_staff = user.is_superuser = False
    user.set_unusable_password()
    user.save()


@transaction.atomic
def add_user(name: str, *, organizer: bool, email: str = "") -> tuple[User, str | None]:
    """The activated account of that name, and its password if it is new."""
    user, password = User.objects.filter(username__iexact=name).first(), None
    try:
        for validate in USERNAME_VALIDATORS if user is None else []:
            validate(name)
        if email:
            validate_email(email)
    except ValidationError as error:
        raise Refused(error.messages[0]) from None
    if user is None:
        user = User.objects.create_user(name, password=(password := secrets.token_urlsafe(12)))
    user.email = email or user.email
    user.save()
    activate(user)
    if organizer:
        set_organizer_role(user)
    return user, password
