"""Users' text, made safe for a terminal."""


def printable(text: str) -> str:
    """Control characters, which could move the cursor or set colours, become escapes that can be read."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)
