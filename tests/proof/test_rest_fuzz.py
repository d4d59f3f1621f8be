"""Schemathesis, from our own schema, against real rows and a real API server."""

import json

import pytest
import schemathesis
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from hypothesis import Phase, given
from hypothesis import strategies as st
from schemathesis import GenerationMode

from dashboard.accounts.models import Token
from tests.proof.effort import effort

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse")


NAMES = {"cluster": "alfa", "namespace": "speech", "destination": "chat", "image": "busybox"}


@pytest.fixture
def schema(tmp_path):
    file = tmp_path / "schema.json"
    call_command("spectacular", "--validate", "--fail-on-warn", "--format=openapi-json", f"--file={file}")
    return schemathesis.openapi.from_dict(json.loads(file.read_text()))


def test_no_request_is_a_server_error(schema, world, people, undone):
    headers = {"Authorization": f"Bearer {Token(user=people.admin.user).issue()}"}
    schema.app = get_wsgi_application()
    real = {
        "jobs": world.job.uid,
        "schedules": world.schedule.uid,
        "queues": world.queue.uid,
        "templates": world.jobtemplate.id,
        "subscriptions": world.subscription.id,
    }
    errors, statuses = {}, set()
    for operation in (each.ok() for each in schema.get_all_operations()):
        has_input = operation.body or len(operation.query) > 0

        @effort(3 if has_input else 1, 60 if has_input else 5, phases=[Phase.generate])
        @given(
            st.one_of([operation.as_strategy(generation_mode=each) for each in GenerationMode]),
            st.integers(0, 9),
        )
        def attempt(case, chance):
            if chance < 9:  # An invented id would end nearly every request at 404.
                case.path_parameters = {
                    key: real[case.path.split("/")[3]] for key in case.path_parameters or ()
                }
            if chance < 6:  # As would an invented cluster or namespace.
                for part in (case.query, case.body):
                    if isinstance(part, dict):
                        part.update({name: NAMES[name] for name in NAMES.keys() & part.keys()})
            with undone():
                response = case.call(headers=headers, base_url="http://localhost")
            statuses.add(response.status_code)
            if response.status_code == 500:
                errors[case.operation.label] = f"{case.path_parameters} {case.query} {case.body!r}"

        attempt()
    assert errors == {}
    assert {200, 202, 400} <= statuses
