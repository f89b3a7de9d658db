from django.urls import path

from datajoust_challenges.archives.views import console, results

urlpatterns = [
    path("results/", results.results, name="results"),
    path("results/<slug:round_name>/<slug:track_name>/", results.results, name="board-results"),
    path("released/<int:submission_id>/", results.released_entry, name="released-entry"),
    path("release/", results.release, name="release"),
    path("console/results/", console.results, name="console-results"),
    path("console/bundles/<int:bundle_id>/", console.bundle_page, name="console-bundle"),
    path("console/bundles/<int:bundle_id>/file/", console.bundle_file, name="console-bundle-file"),
]
site_urlpatterns = [
    path("import-challenge/", console.import_challenge, name="import-challenge"),
    path("imports/<int:import_id>/", console.import_page, name="import"),
]
