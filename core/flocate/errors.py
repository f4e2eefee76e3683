"""The one error that users see."""


class FlocateError(Exception):
    """Something a user can put right. The message is one line: the cause, then the remedy."""
