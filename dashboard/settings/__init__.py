"""Every setting that can be changed is a RUNYARD_* variable; docs/configuration.md lists them."""

from pathlib import Path

import django_stubs_ext
from django.utils.csp import CSP

from dashboard.settings.environment import *  # noqa: F403
from dashboard.settings.logs import LOGGING  # noqa: F401
from dashboard.settings.public import *  # noqa: F403
from dashboard.settings.public import PATH_PREFIX
from dashboard.settings.sign_in import *  # noqa: F403
from dashboard.settings.sign_in import OIDC_APPS, OIDC_MIDDLEWARE

django_stubs_ext.monkeypatch()

DEBUG = False

_PACKAGE = Path(__file__).parent.parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent  # A wheel, or a checkout.

INSTALLED_APPS = [
    "jobs",
    "jobs.notifications",
    *OIDC_APPS,  # Before our accounts, which take their pages out of the admin.
    "dashboard.accounts",
    "dashboard.notifications",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "dashboard.pages.assets.middleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "dashboard.pages.compression.WholeResponses",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    *OIDC_MIDDLEWARE,
    "dashboard.one_thread.middleware",
]
ROOT_URLCONF = "dashboard.urls"
ASGI_APPLICATION = "dashboard.asgi.application"
PROBES_APPLICATION = "dashboard.asgi.probes"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["dashboard.pages.tags", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]

TIME_ZONE = "UTC"
USE_I18N = False

STATICFILES_DIRS = [_ASSETS / "static"]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_USE_MANIFEST = False
SERVESTATIC_MAX_AGE = 0  # The files of the admin and the API docs keep their URLs across an upgrade.

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "overview"
LOGOUT_REDIRECT_URL = "login"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
# Every program on localhost shares one set of cookies, whatever its port.
SESSION_COOKIE_NAME = "runyard_session"
CSRF_COOKIE_NAME = "runyard_csrf"
CSRF_COOKIE_HTTPONLY = True
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}
# Well above the largest manifest, so that one a little too large comes back to its editor with the reason.
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 1024 * 1024

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "dashboard.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "UNICODE_JSON": False,  # An error may quote half a surrogate pair, which UTF-8 cannot hold.
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "dashboard.api.errors.explain",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Runyard",
    "DESCRIPTION": "Training jobs, queues and schedules on Kubernetes. Make a token under API tokens.",
    "VERSION": "v1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": f"{PATH_PREFIX}/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SWAGGER_UI_SETTINGS": {"deepLinking": False},  # It puts a link inside each button.
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}
