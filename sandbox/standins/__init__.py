"""Stand-ins for what needs containers or a Go controller. They share one process."""

READY_FILE = "standins.ready"
