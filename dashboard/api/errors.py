"""Every error has one shape: a sentence, and the problems by field and line."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from django.http import Http404
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView, exception_handler

from jobs.cluster import ClusterError
from jobs.formats.problems import BadInput, Problem, TooLarge


def error_body(detail: str, problems: Iterable[Problem] = ()) -> dict[str, Any]:
    return {"detail": detail, "problems": [asdict(problem) for problem in problems]}


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, exceptions.ValidationError):
        error = BadInput(*_problems(error.detail))
    if isinstance(error, RecursionError):
        error = BadInput(Problem("The request is nested too deeply."))
    if isinstance(error, BadInput):
        return Response(error_body(str(error), error.problems), 413 if isinstance(error, TooLarge) else 400)
    if isinstance(error, ClusterError):
        return Response(error_body(error.message), {400: 409, 404: 404}.get(error.status, 502))
    if isinstance(error, Http404):
        error = exceptions.NotFound("There is no such thing, or you may not see it.")
    if response := exception_handler(error, context):
        response.data = error_body(str(response.data["detail"]))
    return response


def _problems(detail: Any, field: str = "") -> Iterator[Problem]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _problems(inner, field or ("" if name == "non_field_errors" else name))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(inner, field)
    else:
        yield Problem(str(detail), field)


class NoSuchPath(APIView):
    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise exceptions.NotFound("There is no such path. Each ends in a slash; /api/v1/docs/ lists them.")
