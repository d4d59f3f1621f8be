"""Lists that grow with history. They page as the pages do, since an offset or a full count reads it all."""

from html import escape
from typing import Any

from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.templatetags.admin_list import result_headers
from django.contrib.admin.templatetags.admin_urls import add_preserved_filters
from django.contrib.admin.utils import display_for_value
from django.contrib.admin.views.main import ORDER_VAR, PAGE_VAR, ChangeList
from django.http import HttpRequest, QueryDict
from django.utils.safestring import SafeString

from jobs.admin.base import ReadOnlyAdmin
from jobs.browse import counts
from jobs.browse.paging import page_of, sorted_by
from jobs.formats.problems import BadInput

_CHECKBOX = (
    '<td class="action-checkbox"><input type="checkbox" name="{}" value="{}" class="action-select" '
    'aria-label="Select this object for an action - {}"></td>'
)


class _CursorList(ChangeList):
    model_admin: LongListAdmin

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> Any:
        if ORDER_VAR in self.params:  # One column at a time, which is what an index has.
            self.params[ORDER_VAR] = self.params[ORDER_VAR].partition(".")[0]
        rows = super().get_queryset(request, exclude_parameters)
        self.sorted_by = str(rows.query.order_by[0])
        return sorted_by(rows, self.sorted_by)

    def get_ordering_field(self, field_name: Any) -> Any:
        if field_name not in (self.sortable_by or ()):  # Django would only leave its heading without a link.
            return None
        return super().get_ordering_field(self.model_admin.sorted_as.get(field_name, field_name))

    def get_results(self, request: HttpRequest) -> None:
        query = QueryDict(mutable=True)
        query.update({"cursor": request.GET.get(PAGE_VAR, ""), "limit": str(self.list_per_page)})
        try:
            page = page_of(self.queryset, query, [self.sorted_by])
        except BadInput as error:
            raise IncorrectLookupParameters(error) from error
        cursors = {"Previous": page.previous, "Next": page.next}
        self.steps = {word: self.get_query_string({PAGE_VAR: to}) for word, to in cursors.items() if to}
        self.result_list = page.rows
        self.result_count = counts.of(self.queryset) if self.steps else len(page.rows)
        # Unless they are equal, the admin offers to show all.
        self.full_result_count = None if self.query or self.get_filters_params() else self.result_count
        self.show_admin_actions = True
        self.show_full_result_count = self.can_show_all = self.multi_page = False

    def headers(self) -> list[Any]:
        return list(result_headers(self))

    def rows(self) -> list[list[SafeString]]:
        """As Django's own, which take several times longer to make."""
        place = self.url_for_result(self.model(pk=0))
        place = add_preserved_filters({"preserved_filters": self.preserved_filters, "opts": self.opts}, place)
        before, _, after = escape(place).partition("/0/change/")
        first, *others = (each for each in self.list_display if each != "action_checkbox")
        has_checkbox = "action_checkbox" in self.list_display
        cells = [(f'<td class="field-{getattr(each, "__name__", each)}">', each) for each in others]
        return [
            [
                SafeString(
                    _CHECKBOX.format(ACTION_CHECKBOX_NAME, row.pk, escape(str(row))) * has_checkbox
                    + f'<th><a href="{before}/{row.pk}/change/{after}">{self._cell(row, first)}</a></th>'
                    + "".join(f"{start}{self._cell(row, column)}</td>" for start, column in cells)
                )
            ]
            for row in self.result_list
        ]

    def _cell(self, row: Any, column: Any) -> str:
        made = column if callable(column) else getattr(self.model_admin, column, None)
        value = made(row) if callable(made) else getattr(row, column)
        if isinstance(value, SafeString):
            return value
        if isinstance(value, bool):  # Django's red cross for a no looks like an error.
            return "Yes" if value else "No"
        if type(value) in (str, int):
            return escape(str(value)) or "-"
        return f'<span class="nowrap">{display_for_value(value, "-")}</span>'


class LongListAdmin(ReadOnlyAdmin):
    change_list_template = "admin/jobs/long_list.html"
    counted_as = ""  # Where the list's title is no plural.
    sorted_as: dict[str, str] = {}  # Columns that sort by another field.

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return _CursorList
