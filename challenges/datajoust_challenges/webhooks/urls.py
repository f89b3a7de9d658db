from django.urls import path

from datajoust_challenges.webhooks import views

urlpatterns = [
    path("console/webhooks/", views.webhooks, name="console-webhooks"),
    path("console/webhooks/<slug:webhook>/", views.act, name="console-webhook"),
]
