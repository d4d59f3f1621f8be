"""Creating at most once for each key, whichever reply is lost and whichever process gets the retry.

The database fixes the object's name before anything is sent, and the cluster keeps one object for a name.
A mark on the object tells a retry that it is its own. The receipt keeps its UID, as it may be deleted.
"""

import copy
import hashlib
import secrets
from dataclasses import dataclass, replace
from datetime import timedelta

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from jobs.cluster import ClusterError, Created, Resource
from jobs.cluster.connection import connection_to
from jobs.formats.objects import Json, annotation, put, text
from jobs.formats.problems import BadInput, Problem
from jobs.kinds.base import RECORD_PREFIX
from jobs.models import Job
from jobs.models.audit import Receipt

FIELD = "once"
KEPT = timedelta(days=7)
MARK = f"{RECORD_PREFIX}request"  # With this prefix, no copy of the job inherits it.


class Repeated(Created):
    """An earlier attempt created it."""


def key_for_form(request: HttpRequest) -> str:
    """A form that is shown again keeps its key."""
    return request.POST.get(FIELD) or secrets.token_urlsafe(16)


@dataclass(frozen=True)
class Once:
    """With no key, every request is a new one."""

    key: str = ""
    request: str = ""
    part: str = ""

    @classmethod
    def of(cls, user_id: int | None, key: str, asked: object) -> Once:
        return cls(_digest(user_id, key), _digest(asked)) if key else cls()

    @classmethod
    def of_form(cls, request: HttpRequest) -> Once:
        """A form keeps its key while it is edited, so other contents are simply another request."""
        asked = sorted(each for each in request.POST.lists() if each[0] != "csrfmiddlewaretoken")
        key = request.POST.get(FIELD) and _digest(request.get_full_path(), asked)
        return cls.of(request.user.pk, key or "", None)

    def for_part(self, part: object) -> Once:
        return replace(self, part=f"{self.part}{part}/")

    def name(self, proposed: str) -> str:
        """The one that the first attempt proposed. Raises BadInput."""
        if not self.key:
            return proposed
        Receipt.objects.filter(at__lt=timezone.now() - KEPT).delete()
        receipt, _ = Receipt.objects.get_or_create(
            key=self.key, part=self.part, defaults={"request": self.request, "name": proposed}
        )
        if Receipt.objects.filter(key=self.key).exclude(request=self.request).exists():
            self.release()
            raise BadInput(Problem("This key was already used for another request.", "Idempotency-Key"))
        return receipt.name

    def release(self) -> None:
        """After a refusal, so that the key can be used for a corrected request."""
        if self.key:
            mine = Receipt.objects.filter(key=self.key, request=self.request, part__startswith=self.part)
            mine.filter(sent=False).delete()

    def create(self, cluster_id: int, resource: Resource, obj: Json, *, dry_run: bool) -> Created:
        """`obj` has the name that `name` gave. Raises ClusterError."""
        client = connection_to(cluster_id).client
        if not self.key:
            return client.create(resource, obj, dry_run=dry_run)
        obj, name = copy.deepcopy(obj), obj["metadata"]["name"]
        receipt = Receipt.objects.filter(key=self.key, part=self.part, name=name)
        if earlier := self._earlier(receipt, cluster_id, resource, obj):
            return earlier
        if not dry_run:
            if not receipt.update(sent=True):
                raise ClusterError(409, "another attempt at the same request was refused just now")
            put(obj, ("metadata", "annotations", MARK), self._mark)
        try:
            created = client.create(resource, obj, dry_run=dry_run)
        except ClusterError as error:
            # The other attempt may have been on its way all this time.
            if error.reason == "AlreadyExists" and (
                earlier := self._earlier(receipt, cluster_id, resource, obj)
            ):
                return earlier
            raise
        if not dry_run:
            receipt.update(uid=text(created.object, "metadata", "uid"))
        return created

    @property
    def _mark(self) -> str:
        return _digest(self.key, self.request, self.part)[:32]

    def _earlier(
        self, receipt: QuerySet[Receipt], cluster_id: int, resource: Resource, obj: Json
    ) -> Repeated | None:
        if not (sent := receipt.filter(sent=True).first()):
            return None
        if not (uid := sent.uid or self._find(cluster_id, resource, obj["metadata"]["namespace"], sent.name)):
            return None
        receipt.update(uid=uid)
        return Repeated(obj | {"metadata": obj["metadata"] | {"uid": uid, "generation": 1}}, [])

    def _find(self, cluster_id: int, resource: Resource, namespace: str, name: str) -> str:
        """The UID of the object with our mark: in the cluster, or among the jobs that have come and gone."""
        live = connection_to(cluster_id).client.find(resource, namespace, name)
        if annotation(live, MARK) == self._mark:
            return text(live, "metadata", "uid")
        named = Job.objects.filter(cluster=cluster_id, namespace=namespace, name=name)
        return named.filter(manifest__body__contains=self._mark).values_list("uid", flat=True).first() or ""


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()
