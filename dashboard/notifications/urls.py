from django.urls import include, path
from rest_framework.routers import SimpleRouter

from dashboard.notifications import api, page

router = SimpleRouter()
router.register("destinations", api.Destinations, "api-destination")
router.register("subscriptions", api.Subscriptions, "api-subscription")

urlpatterns = [
    path("notifications/", page.notifications, name="notifications"),
    path("notifications/<int:id>/unsubscribe/", page.unsubscribe, name="unsubscribe"),
    path("api/v1/", include(router.urls)),
]
