from django.urls import path

from datajoust_challenges.harvest import views

urlpatterns = [
    path("harvest/<slug:round_name>/", views.start_next_round, name="harvest-next-round"),
    path("harvest/<slug:round_name>/<slug:track_name>/", views.harvest, name="harvest"),
    path("harvest/<slug:round_name>/<slug:track_name>/dataset.zip", views.dataset, name="harvest-dataset"),
]
