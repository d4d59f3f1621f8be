"""One queue: who holds its quota, and who is next?"""

from django.http import Http404

from dashboard.pages.by_cluster import ByCluster
from dashboard.pages.live_page import Snapshot, element
from dashboard.pages.queues import QueuesPage, bar
from jobs import hints
from jobs.actions import QUEUE_ACTIONS
from jobs.browse import occupants
from jobs.browse.lines import line_of
from jobs.browse.pools import pools_of
from jobs.formats.quantities import describe_amount
from jobs.kinds.resources import resource_name

SHOWN = 50


class QueuePage(ByCluster):
    template = "queue.html"
    sources = QueuesPage.sources

    def topics(self) -> set[str]:
        return {hints.QUEUES, hints.LINES, hints.JOBS}

    def fill(self, snapshot: Snapshot) -> None:
        pool = pools_of(self.access).with_uid(self.kwargs["uid"])
        if not (pool and pool.is_visible_to(self.access)):
            raise Http404
        queue, resource, asked = pool.queue, self.query.get("resource", ""), self.query.get("from", "")
        start = int(asked) - 1 if asked.isdecimal() and len(asked) < 9 and int(asked) else 0
        held = occupants.holding(pool, self.access, resource, self.query.get("flavor", ""))
        held = [each for each in held if each.borrows or not self.query.get("borrowed")]
        line = line_of(pool.line)
        snapshot.context = {"pool": pool}
        snapshot.rows = {
            f"w{each.entry_id}": element(
                "parts/line_row.html",
                each=each,
                may_act=each.job
                and self.access.within(queue.cluster_id).can_act(each.job.namespace, each.job.owner),
            )
            for each in occupants.waiting(line, self.access, start, SHOWN)
        }
        snapshot.parts = {
            "head": element(
                "parts/queue_head.html",
                pool=pool,
                actions=[
                    a
                    for a in QUEUE_ACTIONS.values()
                    if not a.why_not_allowed(self.access, queue) and a.is_offered(queue)
                ],
            ),
            "quota": element(
                "parts/queue_quota.html",
                bars=[bar(pool, each) for each in pool.balances],
                children=[child for child in pool.children if child.is_visible_to(self.access)],
            ),
            "holders": element(
                "parts/queue_holders.html",
                rows=[
                    (each, describe_amount(resource, each.amount) if resource else each.gpus)
                    for each in held[: 2 * SHOWN]
                ],
                total=len(held),
                resource=resource_name(resource),
                query=self.query,
            ),
            "line": element("parts/line_head.html", line=line, total=len(line.ids), pool=pool),
            "pager": element(
                "parts/pager.html",
                previous=start and self.link(**{"from": str(max(start - SHOWN, 0) + 1)}),
                next=start + SHOWN < len(line.ids) and self.link(**{"from": str(start + SHOWN + 1)}),
            ),
        }
