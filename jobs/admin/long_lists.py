"""Lists that grow with history. They page as the pages do, since an offset or a full count reads it all."""

from typing import Any

from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ORDER_VAR, PAGE_VAR, ChangeList
from django.http import HttpRequest, QueryDict
from django.utils.html import format_html
from django.utils.safestring import SafeString

from jobs.admin.base import ReadOnlyAdmin
from jobs.browse import counts
from jobs.browse.paging import page_of, sorted_by
from jobs.formats.problems import BadInput

_CHECKBOX = (
    '<input type="checkbox" name="{}" value="{}" class="action-select" '
    'aria-label="Select this object for an action - {}">'
)


class _CursorList(ChangeList):
    model_admin: "LongListAdmin"

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> Any:
        if ORDER_VAR in self.params:  # One column at a time, which is what an index has.
            self.params[ORDER_VAR] = self.params[ORDER_VAR].partition(".")[0]
        rows = super().get_queryset(request, exclude_parameters)
        self.sorted_by = str(rows.query.order_by[0])
        return sorted_by(rows, self.sorted_by)

    def get_ordering_field(self, field_name: Any) -> Any:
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
        self.full_result_count, self.show_admin_actions = None, True
        self.show_full_result_count = self.can_show_all = self.multi_page = False


class LongListAdmin(ReadOnlyAdmin):
    sorted_as: dict[str, str] = {}  # Columns that sort by another field.

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return _CursorList

    def action_checkbox(self, obj: Any) -> SafeString:
        """Django renders a widget's templates for each row."""
        return format_html(_CHECKBOX, ACTION_CHECKBOX_NAME, obj.pk, obj)
