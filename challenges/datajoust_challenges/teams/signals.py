"""What teams announce to the apps that keep their entries, under the challenge's lock. A receiver may refuse."""

from django.dispatch import Signal

# With `team` and `heir`, against whose quotas all that counts against the team must count too.
quota_inherited = Signal()
# With `old` and `new`. Its receivers answer with a list of what a member of `old` must choose from in order to join.
invitation_shown = Signal()
# With `person`, who is about to leave `old` for `new`, and the ids of the final picks that they give up, as `unpick`.
joining = Signal()
# With `old` and `new`, which takes over its entries to the rounds that have not closed.
merged = Signal()
# With `person`, whose words and roles must be erased. No challenge's lock is held.
account_deleted = Signal()
# With `person`, in the transaction that stores their new password. Secrets that they made must end.
password_changed = Signal()
