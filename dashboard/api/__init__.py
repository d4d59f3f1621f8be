"""REST, under /api/v1/. A module per resource."""
