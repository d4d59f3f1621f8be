from hypothesis import given
from hypothesis import strategies as st

from jobs.browse.pools import Pools
from jobs.models import Access
from jobs.queues.quota import Share
from tests import builders as make
from tests.builders import stored


def test_the_contracts_example_from_objects_to_page(feed, people):
    feed(
        stored(make.cluster_queue("speech", 9, {"borrowingLimit": 4}, cohortName="all")),
        stored(make.cluster_queue("hidden", 1, {"lendingLimit": 2}, cohortName="all")),
        stored(make.local_queue()),
    )
    found = {pool.queue.name: pool.balances for pool in Pools(Access(clusters=(feed.cluster.id,))).all}
    assert (found["speech"][0].free, found["speech"][0].ceiling, found["hidden"][0].free) == (1, 10, 6)
    page = people.viewer.get("/queues/").text
    assert ["10 of 16 used" in page, "1 borrowed" in page, ">hidden<" in page] == [True, True, False]
    assert people.viewer.get("/queues/cohort:all/").status_code == 200


def test_cohorts_that_name_each_other_still_make_a_tree(feed, people):
    cohort = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Cohort"}
    feed(*(stored(cohort | {"metadata": {"name": a}, "spec": {"parentName": b}}) for a, b in ("ab", "ba")))
    feed(stored(make.cluster_queue(cohortName="a")))
    assert "0 of 8 used" in people.admin.get("/queues/").text


LIMIT = st.none() | st.integers(0, 8)
QUEUES = st.lists(st.tuples(st.integers(0, 8), LIMIT, LIMIT, st.booleans()), min_size=1, max_size=4)


@given(QUEUES, st.lists(st.tuples(st.integers(0, 3), st.integers(1, 10)), max_size=12))
def test_admitting_only_what_is_free_never_overcommits(queues, requests):
    def tree():
        root = Share()
        inner = Share(parent=root)
        return [
            Share(n, use, b, lend, inner if deep else root)
            for (n, b, lend, deep), use in zip(queues, used, strict=True)
        ]

    used = [0] * len(queues)
    assert all(share.free == share.ceiling for share in tree())
    for index, size in ((index % len(queues), size) for index, size in requests):
        if size <= (before := tree()[index].free):
            used[index] += size
            assert tree()[index].free == before - size
    assert sum(used) <= sum(queue[0] for queue in queues)
    assert all(0 <= share.free <= share.ceiling - share.used for share in tree())
