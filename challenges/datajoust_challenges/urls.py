from django.urls import URLPattern, URLResolver, include, path, re_path

from datajoust_challenges.api import views as api
from datajoust_challenges.base.extensions import app_modules
from datajoust_challenges.catalog import views as catalog
from datajoust_challenges.console.views import folders
from datajoust_challenges.leaderboards import views as leaderboards
from datajoust_challenges.submissions import views as submissions
from datajoust_challenges.teams import views as teams
from datajoust_challenges.transfers import views as transfers

_PAGES = ("rules", "data", "tracks", "announcements")

board_patterns = [
    path("", leaderboards.leaderboard, name="board"),
    path("news/", leaderboards.board_news, name="board-news"),
    path("pictures/", leaderboards.board_pictures, name="board-pictures"),
    re_path(r"^leaderboard\.(?P<kind>csv|json)$", leaderboards.download, name="board-download"),
    path("sample/", catalog.sample, name="sample"),
    path("files/<path:path>", catalog.data_file, name="data-file"),
]

challenge_patterns: list[URLPattern | URLResolver] = [
    path("", catalog.challenge_page, {"tab": "overview"}, name="overview"),
    *(path(f"{tab}/", catalog.challenge_page, {"tab": tab}, name=tab) for tab in _PAGES),
    path("join/", teams.join, name="join"),
    path("team/", teams.team_page, name="team"),
    path("team/leave/", teams.leave, name="leave-team"),
    path("team/invitations/<int:invitation_id>/", teams.answer_invitation, name="invitation"),
    path("leaderboard/", leaderboards.leaderboard, name="leaderboard"),
    path("submit/", submissions.submit, name="submit"),
    path("submissions/", submissions.my_submissions, name="my-submissions"),
    path("rounds/<slug:round_name>/<slug:track_name>/", include(board_patterns)),
    *(path("", include(module)) for module in app_modules("urls")),
]

submission_patterns = [
    path("", submissions.submission_page, name="submission"),
    path("file/", submissions.submission_file, name="submission-file"),
    path("compare/", submissions.compare, name="submission-compare"),
    path("describe/", submissions.describe, name="submission-describe"),
    path("cancel/", submissions.cancel, name="submission-cancel"),
    path("pick/", submissions.pick, name="submission-pick"),
]

urlpatterns = [
    path("", catalog.home, name="home"),
    path("challenges/<slug:challenge_name>/", include(challenge_patterns)),
    path("invitations/<slug:key>/", teams.personal_link, name="personal-link"),
    path("accounts/tokens/", api.tokens, name="tokens"),
    path("accounts/tokens/<int:token_id>/revoke/", api.revoke, name="revoke-token"),
    path("new-challenge/", folders.create, name="new-challenge"),
    re_path(r"^uploads/(?P<key>0{16}[0-9a-f]{48})/$", transfers.held_upload, name="held-upload"),
    path("submissions/<int:submission_id>/", include(submission_patterns)),
    *(pattern for module in app_modules("urls") for pattern in getattr(module, "site_urlpatterns", ())),
]
