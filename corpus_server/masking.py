"""The owner's secrets that this process knows, so that the log can be kept free of them."""

LEAST_SECRET_CHARACTERS = 8  # a shorter one would blot out ordinary words

_secrets: set[str] = set()


def keep_out_of_the_log(secret: str) -> None:
    """Have a secret masked from now on. Call it wherever one is taken in after the start."""
    if len(secret) >= LEAST_SECRET_CHARACTERS:
        _secrets.add(secret)


def masked(text: str) -> str:
    """Return a text with "[secret]" in place of each secret. The longest goes first, since one may hold another."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return text
