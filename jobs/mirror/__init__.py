"""Lists and watches the cluster into rows. Nothing else writes them."""

from jobs.mirror.service import Mirror

__all__ = ["Mirror"]
