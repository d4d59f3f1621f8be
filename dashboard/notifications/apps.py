from django.apps import AppConfig


class NotificationPagesConfig(AppConfig):
    name = "dashboard.notifications"
    label = "notification_pages"  # The models, in `jobs`, have the plain name.
