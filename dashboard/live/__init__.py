"""Keeps open pages equal to the database."""
