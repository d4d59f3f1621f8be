"""Which logs someone asks for. The socket and the download read the same query string."""

from dataclasses import dataclass

from django.http import QueryDict

from jobs.browse.logs import source_of
from jobs.cluster.logs import Source
from jobs.models import Pod


@dataclass(frozen=True)
class Choice:
    pod: str  # Empty for all of them.
    container: str  # Empty for each pod's main one.
    previous: bool

    @classmethod
    def of(cls, query: QueryDict) -> Choice:
        return cls(query.get("pod", ""), query.get("container", ""), query.get("previous") == "true")

    def source(self, pod: Pod) -> Source:
        return source_of(pod, self.container, self.previous)
