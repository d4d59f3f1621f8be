"""Signing in at an OIDC provider. allauth speaks the protocol, and `admission` decides who gets in."""

import logging
import re
import secrets
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse  # type: ignore[import-untyped]
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter  # type: ignore[import-untyped]
from allauth.socialaccount.providers.openid_connect import views  # type: ignore[import-untyped]
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET
from requests import RequestException

from dashboard.accounts.admission import Refused, admit
from dashboard.accounts.sign_in import begin_session

log = logging.getLogger(__name__)

_MALFORMED = (KeyError, TypeError, ValueError)  # allauth takes the shape of each answer on trust.


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        """Always answers, so that allauth's own sign-up and its matching by email are never reached."""
        raise ImmediateHttpResponse(_finish(request, sociallogin.account.extra_data, sociallogin.state))

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: Any = None,
        exception: Any = None,
        extra_context: Any = None,
    ) -> NoReturn:
        if exception:
            response = _failed(request, _without_secrets(exception))
        elif "state" not in extra_context:
            response = _refuse(request, "This sign-in is too old, or began in another browser.", 400)
        elif request.GET.get("error") == "access_denied":
            response = _refuse(request, "The sign-in was cancelled, or your organisation refused it.", 403)
        else:
            response = _failed(request, f"it answered {request.GET.get('error', '')[:60]!r}")
        raise ImmediateHttpResponse(response)


@login_not_required
@never_cache
@require_GET  # A link, because the CSP lets no form lead to another site.
def start(request: HttpRequest) -> HttpResponse:
    onward = request.GET.get("next", "")
    if not url_has_allowed_host_and_scheme(onward, request.get_host(), request.is_secure()):
        onward = reverse("overview")
    provider, nonce = get_adapter().get_provider(request, "oidc"), secrets.token_urlsafe(24)
    try:
        response: HttpResponse = provider.redirect(
            request, "login", onward, nonce, auth_params={"nonce": nonce}
        )
    except _MALFORMED as error:
        return _failed(request, _without_secrets(error))
    return response


@login_not_required
@never_cache
@require_GET
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        response: HttpResponse = views.callback(request, provider_id)
    except _MALFORMED as error:
        return _failed(request, _without_secrets(error))
    return response


def _finish(request: HttpRequest, answers: dict[str, Any], state: dict[str, str]) -> HttpResponse:
    provider = settings.OIDC
    assert provider
    id_token, userinfo = answers["id_token"], answers["userinfo"]
    # OIDC requires these checks, and allauth leaves them out.
    if id_token.get("nonce") != state["data"]:
        return _failed(request, "its ID token does not have the nonce of this sign-in")
    if id_token["iss"].rstrip("/") != provider.issuer:
        return _failed(request, f"its issuer is {id_token['iss']!r}, which is not RUNYARD_OIDC_ISSUER")
    if not id_token["sub"] or userinfo["sub"] != id_token["sub"]:
        return _failed(request, "its ID token and its user info are of different people")
    claims = id_token | userinfo
    try:
        begin_session(request, admit(provider, claims))
    except Refused as refusal:
        log.warning(
            "Refused the OIDC subject %r, with the claims %s. %s", claims["sub"], sorted(claims), refusal
        )
        return _refuse(request, str(refusal), 403)
    return HttpResponseRedirect(state["next"])


def _without_secrets(error: Exception) -> str:
    if isinstance(error, RequestException | KeyError):
        return f"{type(error).__name__}: {error}"
    # allauth quotes the provider's whole answer, which can hold tokens.
    code = re.search(r'"error": *"(\w+)"', str(error))
    return f"{type(error.__cause__ or error).__name__}: {code[1] if code else 'no reason was given'}"


def _failed(request: HttpRequest, reason: str) -> HttpResponse:
    log.error("Signing in at the OIDC provider failed: %s", reason)
    return _refuse(
        request,
        "Your organisation's sign-in did not work. An administrator can find why in Runyard's log.",
        502,
    )


def _refuse(request: HttpRequest, reason: str, status: int) -> HttpResponse:
    return render(request, "not_signed_in.html", {"reason": reason}, status=status)


urlpatterns = [
    path("login/", start, name="oidc-login"),
    path("callback/", callback, {"provider_id": "oidc"}, name="openid_connect_callback"),
]
