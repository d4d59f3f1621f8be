"""The page, the admin and REST for notifications."""
