"""Closes what Django's admin leaves open to any member of staff."""

import re
from typing import Any

from django.contrib.admin import AdminSite
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import BadRequest
from django.http import HttpRequest

_ID = re.compile(r"[0-9]{1,18}")
_CHOICE = re.compile(r"(__id)?__(exact|isnull)\Z")


class Guarded:
    """Comes before ModelAdmin among a class's bases."""

    def lookup_allowed(self: Any, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the list's filters and columns, or a hidden column could be guessed letter by letter."""
        filters = (each[0] if isinstance(each, tuple) else each for each in self.get_list_filter(request))
        offered = {getattr(each, "parameter_name", each) for each in filters}
        return _CHOICE.sub("", lookup) in {*offered, *self.list_display}

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        """Django checks `_to_field` unless it is empty, and then looks for a field with no name."""
        return super().get_object(request, object_id, from_field or None)  # type: ignore[misc]

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not all(map(_ID.fullmatch, request.POST.getlist(ACTION_CHECKBOX_NAME))):
            raise BadRequest("The selection is not a list of ids.")
        return super().response_action(request, *args, **kwargs)  # type: ignore[misc]


def drop_shortcut(site: AdminSite) -> None:
    """`r/TYPE/ID/` leads to any row's page without asking for a right, and so gives away its UID."""
    every = site.get_urls
    site.get_urls = lambda: [each for each in every() if getattr(each, "name", "") != "view_on_site"]  # type: ignore[method-assign]
