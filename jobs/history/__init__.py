"""What the past adds up to. Pure."""
