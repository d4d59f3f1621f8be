"""Where the GPU-hours and the waiting went. The page, REST and the export all show one `Report`."""

from jobs.browse.usage.report import Figures, Report, UsageQuery, report

__all__ = ["Figures", "Report", "UsageQuery", "report"]
