from django.urls import path

from datajoust_challenges.containers import views

urlpatterns = [path("registry-logins/", views.registry_logins, name="registry-logins")]
