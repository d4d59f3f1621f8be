"""Making a job: from a form, a manifest, another system or a template."""
