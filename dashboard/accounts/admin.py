"""Users, groups, grants and tokens. Any of them can raise someone's rights, so only superusers get in."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from dashboard.accounts.models import Identity, Token
from jobs.admin.base import SuperusersOnly
from jobs.admin.grants import GRANT_FIELDS, GRANT_FILTERS
from jobs.models import Grant


class GrantInline(SuperusersOnly, admin.TabularInline[Grant, Any]):
    model = Grant
    fields = GRANT_FIELDS
    extra = 0


class IdentityInline(SuperusersOnly, admin.StackedInline[Identity, User]):
    """Adding one hands a local account, with its jobs, to someone at the provider."""

    model = Identity
    readonly_fields = ("confirmed_at",)
    extra = 0


admin.site.unregister([User, Group])
# allauth only speaks the protocol for us. Its tables stay empty.
admin.site.unregister(
    [
        each
        for each in apps.get_models()
        if each.__module__.startswith("allauth.") and admin.site.is_registered(each)
    ]
)


@admin.register(User)
class UserAdmin(SuperusersOnly, auth_admin.UserAdmin[User]):
    # Django's own permissions are left out: grants decide everything.
    fieldsets = (
        (None, {"fields": ("username", "password", "first_name", "last_name", "email")}),
        ("Access", {"fields": ("is_active", "is_staff", "is_superuser", "groups")}),
    )
    inlines = (GrantInline, IdentityInline)

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> tuple[str, ...]:
        # Jobs name their owner, so a new name would disown them.
        return ("username",) if obj else ()


@admin.register(Group)
class GroupAdmin(SuperusersOnly, auth_admin.GroupAdmin):
    fields = ("name",)
    inlines = (GrantInline,)


@admin.register(Grant)
class GrantAdmin(SuperusersOnly, admin.ModelAdmin[Grant]):
    list_display = ("__str__", *GRANT_FIELDS)
    list_filter = GRANT_FILTERS
    list_select_related = ("user", "group")
    search_fields = ("user__username", "group__name", "namespace")


@admin.register(Token)
class TokenAdmin(SuperusersOnly, admin.ModelAdmin[Token]):
    list_display = ("__str__", "user", "name", "read_only", "expires_at", "created_at", "used_at")
    list_select_related = ("user",)
    search_fields = ("user__username", "name", "prefix")

    def get_readonly_fields(self, request: HttpRequest, obj: Token | None = None) -> tuple[str, ...]:
        return ("user", "prefix", "created_at", "used_at") if obj else ()

    def response_add(
        self, request: HttpRequest, obj: Token, post_url_continue: str | None = None
    ) -> HttpResponse:
        # A page of its own, because a message would leave the secret in a cookie.
        context = {**self.admin_site.each_context(request), "title": "New token", "token": obj}
        return TemplateResponse(request, "admin/new_token.html", {**context, "secret": obj.issue()})
