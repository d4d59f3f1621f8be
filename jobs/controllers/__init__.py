"""What runs on a clock."""

from jobs.controllers.clock import Controllers

__all__ = ["Controllers"]
