from django.urls import path

from datajoust_challenges.discussion import views

urlpatterns = [
    path("discussion/", views.threads, name="discussion"),
    path("discussion/<int:thread_id>/", views.thread_page, name="thread"),
    path("discussion/<int:thread_id>/moderate/", views.moderate, name="thread-moderate"),
    path("discussion/posts/<int:post_id>/edit/", views.edit, name="post-edit"),
    path("discussion/posts/<int:post_id>/delete/", views.delete, name="post-delete"),
    path("discussion/posts/<int:post_id>/hide/", views.hide, name="post-hide"),
    path("discussion/posts/<int:post_id>/restore/", views.restore, name="post-restore"),
]
