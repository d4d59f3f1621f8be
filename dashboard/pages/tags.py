"""Template tags. Times leave the server as instants; the browser words them and keeps them ticking."""

from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from django import template
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import DiffLexer, YamlLexer

from dashboard.pages import assets
from dashboard.pages.markup import filled
from jobs.models import Access, Cluster

register = template.Library()

HIGHLIGHTED_CHARACTERS = 100_000
_NOTHING = "–"  # noqa: RUF001


@register.simple_tag
def asset(name: str) -> str:
    return assets.url(name)


@register.simple_tag
def script(name: str) -> SafeString:
    imports = ([assets.url(each)] for each in assets.imported_by(name))
    early = format_html_join("", '<link rel="modulepreload" href="{}">', imports)
    return format_html('<script type="module" src="{}"></script>{}', assets.url(name), early)


@register.filter
def yaml(source: str) -> str:
    return _highlighted(source, YamlLexer())


@register.filter
def highlighted_diff(source: str) -> str:
    return _highlighted(source, DiffLexer())


def _highlighted(source: str, lexer: Lexer) -> str:
    if len(source) > HIGHLIGHTED_CHARACTERS:
        return source
    return mark_safe(highlight(source, lexer, HtmlFormatter(nowrap=True)))


@register.simple_tag
def state(name: str) -> SafeString:
    return filled('<span class="state {style}">{name}</span>', style=name.lower(), name=name)


@register.simple_tag
def when(moment: datetime | None, style: str = "at") -> str:
    """`style` is "at" for the local time, a shorter one ("day", "slot", "hour"), "ago", "in" or "for"."""
    if moment is None:
        return _NOTHING
    instant, plain = f"{moment:%Y-%m-%dT%H:%M:%SZ}", f"{moment:%b %d %H:%M}"
    return filled(
        '<time class="{style}" datetime="{at}">{plain}</time>', style=style, at=instant, plain=plain
    )


@register.simple_tag
def between(start: datetime, end: datetime) -> SafeString:
    return lasting(end - start)


@register.simple_tag
def lasting(length: timedelta) -> SafeString:
    seconds = max(0, int(length.total_seconds()))
    return filled('<time class="span" datetime="PT{seconds}S">{seconds} s</time>', seconds=seconds)


@register.simple_tag
def seconds(length: float | None) -> str:
    return _NOTHING if length is None else lasting(timedelta(seconds=length))


@register.filter
def percent(share: float | None) -> str:
    # Rounded down, so that one failure never reads as none.
    return _NOTHING if share is None else f"{int(share * 100 + 1e-9)}%"


@register.filter
def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{round(value, 1 if value >= 1 else 2):g}"


@register.filter("verbatim")
def keep_line_breaks(printed: str) -> SafeString:
    """An element of a live page loses its own."""
    return mark_safe(escape(printed).replace("\n", "&#10;"))


@register.filter
def cluster_label(row: Any, access: Access) -> str:
    """Empty for someone who has only one cluster."""
    return access.label(row.cluster_id)


@register.filter
def badge(label: str) -> str:
    return label and format_html(' <span class="cluster-name" title="Cluster {0}">{0}</span>', label)


@register.filter
def and_cluster(label: str | None) -> str:
    """To end a link's query with."""
    return f"&{urlencode({'cluster': label})}" if label else ""


@register.simple_tag
def current_cluster() -> Cluster | None:
    return Cluster.objects.filter(configured=True).first()


@register.simple_tag(takes_context=True)
def may_submit(context: template.Context) -> bool:
    """Django's own views, such as those for errors, give no `access`."""
    access: Access = context.get("access") or Access.of(context["user"])
    return access.submits_somewhere
