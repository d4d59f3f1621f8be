"""The one page on which a password signs someone in."""

import math
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, redirect_to_login
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from dashboard.accounts import throttle


def begin_session(request: HttpRequest, user: User) -> None:
    login(request, user)
    # A moment, because Django would count an age from the session's latest change.
    request.session.set_expiry(timezone.now() + timedelta(seconds=settings.SESSION_COOKIE_AGE))
    request.session.clear_expired()


class PasswordForm(AuthenticationForm):
    request: HttpRequest
    wait_seconds = 0

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        try:
            spent = throttle.spend(self.request, self.cleaned_data["username"])
        except throttle.Throttled as throttled:
            self.wait_seconds = throttled.seconds
            minutes = math.ceil(throttled.seconds / 60)
            raise ValidationError(f"Too many wrong passwords. Try again in {minutes} min.") from None
        cleaned = super().clean()
        throttle.refund(spent)
        return cleaned

    def confirm_login_allowed(self, user: Any) -> None:
        super().confirm_login_allowed(user)
        if hasattr(user, "identity"):  # A password would outlive a removal at the provider.
            raise self.get_invalid_login_error()


class SignIn(LoginView):
    template_name = "login.html"
    form_class = PasswordForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        provider = settings.OIDC.name if settings.OIDC else ""
        return super().get_context_data(provider=provider, is_local=not settings.BEHIND_PROXY, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        begin_session(self.request, form.get_user())
        response = redirect(self.get_success_url())
        throttle.remember_browser(response, form.cleaned_data["username"])
        return response

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.wait_seconds:
            response.status_code, response["Retry-After"] = 429, form.wait_seconds
        return response


@login_not_required
def to_admin(request: HttpRequest) -> HttpResponse:
    """In place of the admin's own form, which has neither the throttle nor the provider."""
    if not request.user.is_authenticated:
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
    if not request.user.is_staff:
        raise PermissionDenied
    return redirect("admin:index")
