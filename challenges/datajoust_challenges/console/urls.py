from django.urls import include, path, re_path

from datajoust_challenges.console.views import (
    content,
    course,
    folders,
    lifecycle,
    people,
    rounds,
    status,
    submissions,
    versions,
)

_pages = [
    path("", status.status, name="console"),
    path("retry/", status.retry_failed, name="console-retry"),
    path("preview/", status.preview, name="console-preview"),
    path("audit/", status.audit, name="console-audit"),
    path("settings/", content.change_settings, name="console-settings"),
    path("rename/", lifecycle.rename, name="console-rename"),
    path("archive/", lifecycle.archive, name="console-archive"),
    path("unarchive/", lifecycle.unarchive, name="console-unarchive"),
    path("delete/", lifecycle.delete, name="console-delete"),
    path("pages/", content.change_page, name="console-pages"),
    path("pages/<slug:page>/", content.change_page, name="console-page"),
    path("announcements/", content.announcements, name="console-announcements"),
    path(
        "announcements/<int:announcement_id>/remove/", content.remove_announcement, name="console-remove-announcement"
    ),
    path("rounds/", rounds.list_rounds, name="console-rounds"),
    path("new-round/", rounds.edit, name="console-new-round"),
    path("rounds/<slug:round_name>/", rounds.edit, name="console-round"),
    re_path(r"^rounds/(?P<round_name>[\w-]+)/(?P<verb>close|reveal|remove)/$", rounds.step, name="console-round-step"),
    path("rounds/<slug:round_name>/reopen/", rounds.reopen, name="console-reopen"),
    path("tracks/", folders.tracks, name="console-tracks"),
    path("tracks/<slug:track_name>/", folders.edit_track, name="console-track"),
    path("tracks/<slug:track_name>/retire/", versions.retire, name="console-retire"),
    path("tracks/<slug:track_name>/restore/", versions.restore, name="console-restore"),
    path("tracks/<slug:track_name>/versions/", versions.list_versions, name="console-versions"),
    path("tracks/<slug:track_name>/versions/<slug:version_name>/discard/", versions.discard, name="console-discard"),
    path(
        "tracks/<slug:track_name>/versions/<slug:version_name>/rollback/", versions.roll_back, name="console-rollback"
    ),
    path("rescoring/<slug:round_name>/<slug:track_name>/", folders.rescore, name="console-rescoring"),
    path("submissions/", submissions.list_submissions, name="console-submissions"),
    path("submissions/<int:submission_id>/", submissions.decide, name="console-submission"),
    re_path(r"^submissions\.(?P<kind>csv|json)$", submissions.export_submissions, name="console-export-submissions"),
    re_path(r"^standings\.(?P<kind>csv|json)$", submissions.export_standings, name="console-export-standings"),
    path("alike/<slug:round_name>/<slug:track_name>/", submissions.alike, name="console-alike"),
    path("people/", people.people, name="console-people"),
    path("roster/", course.roster, name="console-roster"),
    path("roster/links.csv", course.download_links, name="console-links"),
    path("roster/links/<int:admission_id>/", course.change_link, name="console-link"),
    path("roster/imports/<int:roster_id>/", course.take_back_import, name="console-roster-import"),
    path("extensions/", course.list_extensions, name="console-extensions"),
    path("extensions/<slug:round_name>/<int:team_id>/", course.take_back_extension, name="console-extension"),
    path("gradebook/", course.show_gradebook, name="console-gradebook"),
    path("gradebook.csv", course.download_gradebook, name="console-export-gradebook"),
    path("admissions/<int:admission_id>/", people.decide, name="console-admission"),
    path("organizers/<int:user_id>/remove/", people.remove_organizer, name="console-remove-organizer"),
    path("teams/<int:team_id>/", people.team_page, name="console-team"),
]
urlpatterns = [path("console/", include(_pages))]
