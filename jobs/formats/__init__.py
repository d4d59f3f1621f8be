"""Text and JSON formats. Pure: no Django, no network, no clock."""
