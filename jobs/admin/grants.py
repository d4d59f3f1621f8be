"""What the admin shows of a grant."""

GRANT_FIELDS = ("role", "cluster", "namespace", "max_priority", "allow_privileged")
GRANT_FILTERS = ("role", "cluster", "namespace")
