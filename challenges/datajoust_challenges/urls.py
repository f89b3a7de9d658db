from django.urls import URLPattern, URLResolver, include, path

from datajoust_challenges.hosting import views as hosting
from datajoust_challenges.leaderboards import views as leaderboards
from datajoust_challenges.submissions import views as submissions

board_patterns = [
    path("", leaderboards.leaderboard, name="board"),
    path("sample/", hosting.sample, name="sample"),
    path("files/<path:path>", hosting.data_file, name="data-file"),
]

challenge_patterns: list[URLPattern | URLResolver] = [
    path("", hosting.challenge_page, {"tab": "overview"}, name="overview"),
    path("rules/", hosting.challenge_page, {"tab": "rules"}, name="rules"),
    path("data/", hosting.challenge_page, {"tab": "data"}, name="data"),
    path("tracks/", hosting.challenge_page, {"tab": "tracks"}, name="tracks"),
    path("leaderboard/", leaderboards.leaderboard, name="leaderboard"),
    path("submit/", submissions.submit, name="submit"),
    path("submissions/", submissions.my_submissions, name="my-submissions"),
    path("rounds/<slug:round_name>/<slug:track_name>/", include(board_patterns)),
]

urlpatterns = [
    path("", hosting.home, name="home"),
    path("challenges/<slug:challenge_name>/", include(challenge_patterns)),
    path("submissions/<int:submission_id>/", submissions.submission_page, name="submission"),
    path("submissions/<int:submission_id>/file/", submissions.submission_file, name="submission-file"),
]
