"""Kueue's arithmetic of borrowing and lending, for one resource of one flavor."""

import math
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(eq=False)
class Share:
    """A ClusterQueue or a cohort. Build the whole tree before asking it anything."""

    nominal: float = 0
    own_use: float = 0
    borrowing_limit: float | None = None
    lending_limit: float | None = None
    parent: Share | None = None
    children: list[Share] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.parent:
            self.parent.children.append(self)

    @cached_property
    def quota(self) -> float:
        return self.nominal + sum(child.quota - child.kept for child in self.children)

    @cached_property
    def kept(self) -> float:
        """What it does not lend."""
        return 0 if self.lending_limit is None else max(0, self.quota - self.lending_limit)

    @cached_property
    def used(self) -> float:
        return self.own_use + sum(child.beyond_kept for child in self.children)

    @property
    def beyond_kept(self) -> float:
        return max(0, self.used - self.kept)

    @cached_property
    def free(self) -> float:
        """With what it could borrow, so the free amounts of two queues overlap."""
        if not self.parent:
            return self.quota - self.used
        from_parent = self.quota - self.kept - self.beyond_kept + self._may_borrow
        return max(0, self.kept - self.used) + min(self.parent.free, from_parent)

    @cached_property
    def ceiling(self) -> float:
        """The most that it could give with nothing running."""
        return (
            min(self.kept + self.parent.ceiling, self.quota + self._may_borrow) if self.parent else self.quota
        )

    @property
    def _may_borrow(self) -> float:
        return math.inf if self.borrowing_limit is None else self.borrowing_limit
