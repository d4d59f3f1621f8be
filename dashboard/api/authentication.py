from typing import Any

from django.contrib.auth import get_user
from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from dashboard.accounts.models import Token


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        # Not a permission class, which a view could replace. DRF makes an instance for each request.
        self._writing = request.method not in SAFE_METHODS
        return super().authenticate(request)

    def authenticate_credentials(self, key: str) -> tuple[User, str]:
        if user := Token.redeem(key, writing=self._writing):
            return user, key
        raise AuthenticationFailed(
            "This token is unknown, expired or paused. Sign in and look under API tokens."
        )


def user_now(request: Request) -> User | AnonymousUser:
    """Whom its token or sign-in stands for at this moment, for a response that takes long to send."""
    if isinstance(request.auth, str):
        return Token.redeem(request.auth) or AnonymousUser()
    again = HttpRequest()  # The request itself has cached its session and its user.
    again.session = type(request.session)(request.session.session_key)
    return get_user(again)


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
