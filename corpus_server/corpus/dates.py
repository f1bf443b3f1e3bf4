"""A note's date, in words."""

from datetime import date


def spelled_date(iso: str) -> str:
    try:
        whole = iso if len(iso) == 10 else f"{iso}-01"
        day = date.fromisoformat(whole)
    except ValueError:
        return iso
    if len(iso) == 10:
        return f"{day.day} {day:%B %Y}"
    return f"{day:%B %Y}"
