"""Only accounts are in the admin. Scores are derived, and nobody edits them."""

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from datajoust_platform.accounts.models import User

admin.site.register(User, UserAdmin)
