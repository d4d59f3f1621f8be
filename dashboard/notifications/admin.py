"""A destination's URL holds secrets and reaches any host, so it is for superusers, and write-only."""

from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest

from jobs.admin.base import SuperusersOnly
from jobs.notifications import outbox, transport
from jobs.notifications.models import EMAIL, USERNAME, Delivery, Destination, Message, Subscription


class DestinationForm(forms.ModelForm[Destination]):
    # Not the model's field, so that the stored URL is never among the form's values.
    new_url = forms.CharField(
        label="Apprise URL",
        required=False,
        max_length=4000,
        widget=forms.PasswordInput({"class": "vTextField", "autocomplete": "new-password"}),
        help_text="Such as slack://TOKEN/#channel. It is never shown again; leave it empty to keep it."
        f"<br>With {EMAIL} or {USERNAME} in it, each subscriber gets their own message: "
        f"mailtos://USER:PASSWORD@smtp.example.org?from=runyard@example.org&amp;to={EMAIL}",
    )

    class Meta:
        model = Destination
        fields = ("name", "new_url", "namespaces", "enabled")

    def clean_new_url(self) -> str:
        destination, url = self.instance, self.cleaned_data["new_url"]
        if not url and destination.pk:
            return ""
        if len(url.split()) != 1:
            raise forms.ValidationError("Give one URL, with no spaces in it.")
        if EMAIL in url and USERNAME in url:
            raise forms.ValidationError(f"Use {EMAIL} or {USERNAME}, not both.")
        # Its subscribers chose it for who would read their messages.
        if destination.pk and any((each in url) != (each in destination.url) for each in (EMAIL, USERNAME)):
            raise forms.ValidationError(f"To add or drop {EMAIL} or {USERNAME}, make a new destination.")
        if not (service := transport.service_of(url)):
            raise forms.ValidationError(
                "Apprise cannot use this URL. Check its scheme, and that it is whole."
            )
        destination.url, destination.service = url, service
        return ""


@admin.register(Destination)
class DestinationAdmin(SuperusersOnly, admin.ModelAdmin[Destination]):
    form = DestinationForm
    list_display = ("name", "service", "audience", "namespaces", "enabled", "waiting", "last_error")
    actions = ("send_test",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Destination]:
        tried = Message.objects.filter(destination=OuterRef("id"), attempts__gt=0).order_by("-id")
        return Destination.objects.order_by("name").annotate(
            waiting=Count("messages", filter=Q(messages__state=Delivery.WAITING)),
            last_error=Subquery(tried.values("last_error")[:1]),
        )

    def audience(self, destination: Destination) -> str:
        return "Personal" if destination.personal else "Shared"

    def waiting(self, destination: Any) -> int:
        return int(destination.waiting)

    def last_error(self, destination: Any) -> str:
        return destination.last_error or ""

    @admin.action(description="Send a test")
    def send_test(self, request: HttpRequest, destinations: QuerySet[Destination]) -> None:
        for destination in destinations:
            if error := transport.send_test(destination, cast(User, request.user)):
                messages.error(request, f"{destination}: {error}")
            else:
                messages.success(request, f"{destination}: the test was sent.")


class MadeElsewhere(SuperusersOnly, admin.ModelAdmin[Any]):
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_add_permission


@admin.register(Subscription)
class SubscriptionAdmin(MadeElsewhere):
    list_display = ("user", "destination", "namespace", "event_names", "since")
    list_filter = ("destination", "namespace")
    search_fields = ("user__username",)

    @admin.display(description="Events")
    def event_names(self, subscription: Subscription) -> str:
        return ", ".join(subscription.events)


@admin.register(Message)
class MessageAdmin(MadeElsewhere):
    list_display = ("title", "destination", "address", "state", "attempts", "last_error", "created_at")
    list_filter = ("state", "destination")
    search_fields = ("title", "address")
    exclude = ("event", "tone")
    actions = ("send_again",)

    @admin.action(description="Try again now")
    def send_again(self, request: HttpRequest, selected: QuerySet[Message]) -> None:
        messages.success(request, f"{outbox.send_again(selected)} undelivered will be tried again.")
