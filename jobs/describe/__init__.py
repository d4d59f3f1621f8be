"""One typed description of a job: what makes it, and the manifest that it becomes. Pure."""
