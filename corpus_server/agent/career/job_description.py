"""Finds the requirements in a pasted job description. In doubt a line is kept, so that none is dropped."""

import re
from collections.abc import Iterator

from corpus_server.corpus.text import sentences

_BULLET = re.compile(r"\s*(?:[-*+–—]\s+|[•·▪◦●○‣✓✔]\s*|\(?\d{1,3}[.)]\s+)")
_JOB = re.compile(
    r"(?i)\b(requirements?|qualifications?|responsibilities|must.haves?|nice.to.haves?|job (?:description|ad|post\w*)"
    r"|we(?: are|\Wre) (?:looking|hiring|seeking)|we need|candidate|about you|you (?:will|must) (?:have|bring|need)"
    r"|(?:a|good) (?:fit|match)|years of|experience (?:with|in|of|required)|anforderungen|requisitos|требования)\b"
)
_DEMAND = re.compile(
    r"(?i)\b(must|should|need\w*|requir\w+|mandatory|experience\w*|proficien\w+|familiar\w*|knowledge|degree|skills?"
    r"|able to|fluent|a plus|bonus|ideally|preferred|essential|looking for|you(?: will|\Wll| have| are| can| know))\b"
)
_OFFERS = re.compile(
    r"(?i)(?:our |the )?(?:benefits|perks|compensation)(?: (?:and|&) \w+)?|(?:what )?we offer|what.{0,4} in it for you"
    r"|about (?:us|the company|the team)|who we are|how to apply|why join.*"
)
_WANTS = re.compile(
    r"(?i)(?:(?:the|key|minimum|basic|preferred|required|job|your|our|tech|technical) )*"
    r"(?:requirements?|qualifications?|responsibilities|skills|experience|stack|role|job description|bonus(?: points)?)"
    r"|must.haves?|nice.to.haves?|about (?:you|the (?:role|job))|who you are|what (?:you|we)\W?\w* .{0,20}|we need"
)
_ABOUT_THE_COMPANY = re.compile(r"(?i)(?:we|our|hi|hello|thanks|here)\b")


def requirements_in(question: str) -> list[str]:
    """Empty unless the question is a job description."""
    found = list(dict.fromkeys(_requirements(question)))
    bullets = [line for line in question.splitlines() if _BULLET.match(line)]
    if not _JOB.search(question):
        return found if len(bullets) >= 3 and not any("?" in line for line in bullets) else []
    stated = sum(not requirement.endswith("?") for requirement in found)
    demands = sum(bool(_DEMAND.search(requirement)) for requirement in found)
    laid_out = bullets or "\n" in question or ":" in question
    return found if stated >= (2 if bullets else 3) and (laid_out or demands >= 2) else []


def _requirements(text: str) -> Iterator[str]:
    # An indented line in lower case goes on from the one above.
    lines = [line for line in re.sub(r"\n[ \t]+(?=[a-z])", " ", text).splitlines() if line.strip()]
    offered = False
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False)):
        bullet = _BULLET.match(line)
        words = line[bullet.end() if bullet else 0 :].replace("**", "").lstrip(" \t#").strip()
        label, colon, rest = words.partition(":")
        is_heading = _OFFERS.fullmatch(label) or _WANTS.fullmatch(label)
        if bullet and not (is_heading and not rest):
            yield from [words] if words and not offered else []
        elif is_heading:
            offered = bool(_OFFERS.fullmatch(label))
            yield from () if offered else _parts(rest, listed=True)
        elif len(words.split()) <= 5 and not rest and not _DEMAND.search(words) and words[-1:] != ".":
            if colon or _BULLET.match(following) or line.startswith("#"):
                offered = False
            elif number and not offered:  # the first line is the job's title
                yield words
        else:
            yield from (part for part in _parts(words, listed=False) if not offered or _DEMAND.search(part))


def _parts(prose: str, *, listed: bool) -> Iterator[str]:
    for sentence in sentences(prose):
        for part in map(str.strip, re.split(r";|,(?![^(]*\))(?!\d)" if listed else ";", sentence)):
            if part and not part.endswith("?") and (_DEMAND.search(part) or not _ABOUT_THE_COMPANY.match(part)):
                yield part
