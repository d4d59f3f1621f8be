from django.conf import settings
from django.contrib.auth.views import LogoutView
from django.urls import include, path

from dashboard.accounts import sign_in, tokens
from dashboard.pages.password import ChangePassword

urlpatterns = [
    path("login/", sign_in.SignIn.as_view(), name="login"),
    path("admin/login/", sign_in.to_admin),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", ChangePassword.as_view(), name="password"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:id>/delete/", tokens.delete, name="delete-token"),
    *([path("oidc/", include("dashboard.accounts.oidc"))] if settings.OIDC else []),
]
