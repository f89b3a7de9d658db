from django.urls import path

from datajoust_challenges.own_workers import views

urlpatterns = [
    path("console/workers/", views.workers, name="console-workers"),
    path("console/workers/<int:token_id>/remove/", views.remove, name="console-remove-worker"),
    path("console/ties/<int:tie_id>/remove/", views.untie, name="console-untie"),
]
