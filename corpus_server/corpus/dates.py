"""A note's date, in words."""

from datetime import date


def spelled_date(iso: str) -> str:
    """Return "4 March 2024" for `2024-03-04`, "March 2024" for `2024-03`, and anything else as it is."""
    has_day = len(iso) == len("YYYY-MM-DD")
    try:
        whole = iso if has_day else f"{iso}-01"
        day = date.fromisoformat(whole)
    except ValueError:
        return iso
    if has_day:
        return f"{day.day} {day:%B %Y}"
    return f"{day:%B %Y}"
