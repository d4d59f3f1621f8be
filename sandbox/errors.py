class SandboxError(Exception):
    """The sandbox cannot start or has broken. The message is written for the person at the terminal."""
