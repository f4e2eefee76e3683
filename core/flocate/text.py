"""Other people's words, made safe to show."""


def printable(text: str) -> str:
    """Without the control characters that could drive a terminal, or forge a line in a log."""
    return "".join(char if char.isprintable() else "?" for char in text)
