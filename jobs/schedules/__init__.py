"""Schedules: their two kinds, and what our Cron controller should do next. Pure."""
