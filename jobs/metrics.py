"""What one process counts about itself."""

from prometheus_client import Counter, Gauge, Histogram

SOCKETS = Gauge("runyard_sockets", "Open sockets.", ["kind"])
LAYER_UP = Gauge("runyard_channel_layer_up", "Whether this process hears of changes at once.")
LEADER = Gauge("runyard_leader", "1 in the process that mirrors and runs the controllers.")
WATCH_ERRORS = Counter("runyard_watch_errors", "Failed lists and watches.", ["cluster", "kind", "status"])
WRITTEN = Counter("runyard_mirror_events", "Events written to the database.", ["cluster"])
LAG = Histogram(
    "runyard_mirror_lag_seconds",
    "From receiving the oldest event of a batch to its commit.",
    ["cluster"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2, 10, 60),
)
