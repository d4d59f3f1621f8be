"""Our controller for Cron. `jobs.schedules.plan` decides, and this carries it out."""

from jobs.controllers.cron.loop import CronController

__all__ = ["CronController"]
