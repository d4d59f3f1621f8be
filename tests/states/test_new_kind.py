import re
import textwrap

from jobs.kinds.registry import JOB_KINDS
from jobs.mirror.sources import translate
from tests import builders as make
from tests.support import ROOT


def test_the_documented_kind_is_mirrored_and_shown(feed, people, monkeypatch):
    module = {}
    (source,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/adding-a-kind.md").read_text(), re.DOTALL)
    exec(textwrap.dedent(source), module)
    kind = module["SWEEP_JOB"]
    monkeypatch.setitem(JOB_KINDS, kind.key, kind)
    sweep = make.job() | {"apiVersion": "example.org/v1", "kind": "SweepJob"}
    sweep["spec"]["trials"] = 3
    feed.store.update([translate(kind.key, make.stored(sweep, conditions=["Running"]), None)])
    (job,) = people.viewer.get("/api/v1/jobs/").json()["results"]
    assert (job["kind"], job["state"], job["gpus"]) == ("SweepJob", "Running", 3)
    assert people.viewer.get(f"/jobs/{job['uid']}/").status_code == 200
