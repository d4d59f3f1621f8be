"""Lists and watches the cluster into rows. Nothing else writes them."""

from jobs.mirror.link import Link
from jobs.mirror.service import Mirror, mirroring

__all__ = ["Link", "Mirror", "mirroring"]
