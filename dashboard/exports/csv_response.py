"""The admin streams CSV too and may not import the dashboard, so the function is defined below both."""

from jobs.browse.export_response import csv_response

__all__ = ["csv_response"]
