"""Only accounts are in the admin, which is the operator's. Scores are derived, and nobody edits them."""

from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest

from datajoust_challenges.hosting.roles import has_organizer_role, set_organizer_role
from datajoust_challenges.rules import NotAccepted
from datajoust_platform.accounts.models import User
from datajoust_platform.accounts.services import activate


@admin.register(User)
class AccountAdmin(UserAdmin):  # type: ignore[type-arg]
    list_display = ("username", "email", "date_joined", "is_active", "is_organizer", "is_staff")
    actions = ("activate_users", "grant_role", "withdraw_role")

    @admin.display(boolean=True, description="Organizer")
    def is_organizer(self, user: User) -> bool:
        return has_organizer_role(user)

    @admin.action(description="Activate, and take the address as verified", permissions=["change"])
    def activate_users(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            try:
                activate(user)
            except NotAccepted as refusal:
                messages.error(request, str(refusal))

    @admin.action(description="Grant the organizer role", permissions=["change"])
    def grant_role(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            set_organizer_role(user)

    @admin.action(description="Withdraw the organizer role", permissions=["change"])
    def withdraw_role(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            set_organizer_role(user, granted=False)
