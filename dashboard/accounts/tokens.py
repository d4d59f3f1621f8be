"""A person's own API tokens. This is a page and not REST, so that no token can make another."""

from typing import Any, cast

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from dashboard.accounts.models import Token
from jobs.models import Access

_LIVES = [*((str(days), f"In {days} days") for days in (7, 30, 90, 365)), ("never", "Never")]


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"placeholder": "What it is for"}))
    days = forms.TypedChoiceField(
        label="Expires",
        choices=_LIVES,
        initial="90",
        coerce=lambda days: None if days == "never" else int(days),
    )
    read_only = forms.BooleanField(required=False, initial=True)

    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(data)
        self._user = user

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if self._user.tokens.filter(name=name).exists():  # As when the page is reloaded.
            raise forms.ValidationError("You already have a token of this name.")
        return name


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def tokens(request: HttpRequest) -> HttpResponse:
    user, secret = cast(User, request.user), ""
    form = TokenForm(user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        asked = form.cleaned_data
        # No redirect follows, because the secret would have to be kept somewhere meanwhile.
        secret = Token(user=user, name=asked["name"], read_only=asked["read_only"]).issue(asked["days"])
        form = TokenForm(user)
    context = {
        "access": Access.of(user),
        "form": form,
        "secret": secret,
        "tokens": user.tokens.order_by("-id"),
        "example_url": request.build_absolute_uri(reverse("api-job-list")),
        "trusted_days": hasattr(user, "identity") and settings.OIDC_TOKEN_DAYS,
    }
    return render(request, "tokens.html", context, status=400 if form.errors else 200)


@require_POST
def delete(request: HttpRequest, id: int) -> HttpResponse:
    if cast(User, request.user).tokens.filter(id=id).delete()[0]:
        messages.success(request, "The token is deleted.")
    return redirect("tokens")
