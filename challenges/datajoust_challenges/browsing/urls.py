from django.urls import path

from datajoust_challenges.browsing import views

_GALLERY = "browse/<slug:round_name>/<slug:track_name>/<str:task_name>/<slug:set_name>/"

urlpatterns = [
    path(_GALLERY, views.browse, name="browse"),
    path(f"{_GALLERY}<int:row>", views.row_media, name="row-media"),
    path("picked/<int:submission_id>/", views.picked, name="picked"),
]
