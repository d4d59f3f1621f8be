"""Mirrored rows become events, events become messages in an outbox, and Apprise delivers those."""
