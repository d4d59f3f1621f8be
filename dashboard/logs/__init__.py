"""Reading and following the logs of a job's pods."""
