"""The entries of a CV that was written for people. They are proposals, since any layout can mislead.

Each line with dates begins an entry. Its title and its employer are the likeliest of the parts on the lines around it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.corpus.note import Note
from corpus_server.profile.captions import Caption, CaptionPart
from corpus_server.profile.entry import Entry, EntryKind
from corpus_server.profile.lines import BELOW_HEADINGS, SECTION_LEVEL, CvLine, lines_of
from corpus_server.profile.periods import Period
from corpus_server.profile.vocabulary import degree_level, has, is_break, is_job_title, split_after_title

# How far from its dates an entry's title and employer are looked for.
LINES_ABOVE = 3
LINES_BELOW = 2
# How much each sign speaks for a name's being the employer. They were set by hand on a dozen public CVs.
ON_ITS_OWN_LINE = 2.5
BY_JOINT = {"at": 4.0, "cell": 1.5, "comma": 1.0, "bracket": -1.0}
BESIDE_THE_DATES = 0.8
NAMES_A_BODY = 2.0  # it has "Ltd" or "University"
LATER_ON_ITS_LINE = -1.7
IS_A_TITLE = -2.0
IN_SMALL_LETTERS = -1.5
MAY_BE_A_TOWN = -1.2
BELOW_THE_CAPTION = -1.2
A_LINE_FURTHER = -0.6
ONE_OF_A_LIST = -2.0
# The scores of the employer of the position before, as that of this one too.
SURELY_THE_SAME = 3.2
PERHAPS_THE_SAME = 1.4
AFTER_THE_TITLE = 0.9  # the rest of a part such as "CEO Acme"
LEAST_SCORE = -0.5  # an employer must score more


class _Found(Struct, frozen=True):
    """A candidate for an entry's title or employer."""

    text: str
    at: int  # the index of its line
    score: float = 0.0


class _Group(Struct, frozen=True):
    """An employer on a line of its own, which may have several positions under it."""

    name: _Found
    whole: Period | None  # the whole time at this employer, if the CV gives it
    is_announced: bool  # the CV gives that time or its length, which suggests that positions follow

    def may_hold(self, period: Period | None) -> bool:
        if not self.whole or not period:
            return True
        return self.whole.start.year <= period.start.year <= self.whole.last.year


def read_entries(note: Note, *, is_cv: bool) -> list[Entry]:
    """Return a note's jobs and studies.

    Outside a CV, only what stands under a heading of jobs or of education is read.
    """
    lines = list(lines_of(note, is_cv=is_cv))
    # A first reading finds where this CV usually puts its titles. A second uses that for titles with no known word.
    first_reading = _EntryReader(note.path, lines, None)
    entries = list(first_reading.entries())
    if first_reading.title_offsets:
        usual_offset = first_reading.title_offsets.most_common(1)[0][0]
        entries = list(_EntryReader(note.path, lines, usual_offset).entries())
    starts = {line.block for line in lines if line.names_section or line.rank <= SECTION_LEVEL}
    for entry in entries:
        starts.update((entry.blocks[0], entry.blocks[-1]))
    return [replace(entry, details=_details(entry, sorted(starts), len(note.blocks))) for entry in entries]


def _details(entry: Entry, starts: Sequence[int], count: int) -> tuple[int, ...]:
    """Return the blocks from an entry's last line up to the next entry or section, or to the last of `count` blocks."""
    first = entry.blocks[-1]
    return tuple(range(first, next((start for start in starts if start > first), count)))


class _EntryReader:
    def __init__(self, path: str, lines: Sequence[CvLine], title_offset: int | None) -> None:
        """Start at the top of a CV. `title_offset` is how many lines below its dates a job's title usually stands."""
        self._path = path
        self._lines = lines
        self._last_used = -1  # the last line of the entry before
        self._group: _Group | None = None
        self._title_offset = title_offset
        self._has_entry = False  # in this section
        self.title_offsets: Counter[int] = Counter()

    def entries(self) -> Iterator[Entry]:
        for at, line in enumerate(self._lines):
            if line.names_section:
                self._group = None
                self._has_entry = False
            elif line.is_dated:
                yield from self._entries_at(at)

    def _entries_at(self, at: int) -> Iterator[Entry]:
        """Yield the entry around a dated line, or several if it tells of promotions."""
        dated = self._lines[at]
        near = self._near(at)
        title = self._title(at, near)
        employer = self._employer(at, near, title)
        if title and employer and employer.score == AFTER_THE_TITLE:  # both are in one part, as in "CEO Acme"
            title = replace(title, text=split_after_title(title.text)[0])
        is_detail = dated.is_item and not title and self._has_entry
        if is_detail or not (title or employer):
            return
        used = {at, *(found.at for found in (title, employer) if found)}
        self._last_used = max(used)
        self._has_entry = True
        if title and dated.section == "job":
            self.title_offsets[title.at - at] += 1
        whole = self._group.whole if self._group and employer and employer.at == self._group.name.at else None
        self._update_group(at, title, employer)
        blocks = tuple(sorted({self._lines[place].block for place in used}))
        titles = [title.text if title else ""]
        for promotion in dated.captions[1:]:
            promoted_to = promotion.parts[0].text if promotion.parts else ""
            titles.append(promoted_to)
        name = employer.text if employer else ""
        for text, period in zip(titles, _periods(dated.captions, whole), strict=True):
            kind = _kind(dated, text, name, period) if period else None
            if period and kind:
                shown_name = "" if kind == "break" else name
                yield Entry(kind, text, shown_name, period, self._path, blocks)

    def _near(self, at: int) -> list[int]:
        """Return the lines that may be of one caption with a dated one: itself, those above, and those below."""
        near = [at]
        if self._lines[at].is_row:
            return near
        for place in range(at - 1, max(at - LINES_ABOVE - 1, self._last_used), -1):
            if not self._may_join(place):
                break
            near.append(place)
        for place in range(at + 1, min(at + LINES_BELOW + 1, len(self._lines))):
            line = self._lines[place]
            is_detail = line.is_item and not line.first.is_labelled and line.rank > self._lines[at].rank
            if not self._may_join(place) or is_detail or self._opens_another(place, near):
                break
            near.append(place)
        return near

    def _opens_another(self, place: int, near: Sequence[int]) -> bool:
        """Return whether a line below a caption is rather the top of the next."""
        line = self._lines[place]
        if line.is_heading and any(
            self._lines[above].is_heading and self._lines[above].rank >= line.rank for above in near
        ):
            return True
        is_above_dates = any(following.is_dated for following in self._lines[place + 1 : place + 2])
        return is_above_dates and self._group is not None and line.rank == self._lines[self._group.name.at].rank

    def _may_join(self, place: int) -> bool:
        line = self._lines[place]
        return bool(line.captions) and not line.is_dated and not line.is_row and line.section is not None

    def _parts(self, near: Sequence[int]) -> Iterator[tuple[int, CaptionPart]]:
        for place in near:
            for part in self._lines[place].first.parts:
                yield place, part

    def _title(self, at: int, near: Sequence[int]) -> _Found | None:
        """Return the nearest part that is built on an occupation or a degree, or else the one in its usual place."""
        is_study = self._lines[at].section == "education"
        found = []
        for place, part in self._parts(near):
            score = _likeness_to_a_degree(part) if is_study else _likeness_to_a_title(part)
            is_earlier_detail = self._lines[place].is_item and place < at and not self._lines[at].is_item
            if score and not is_earlier_detail:
                score -= abs(place - at) / 10
                if place > at:  # a title is less likely below its dates
                    score -= 0.5
                found.append(_Found(part.text, place, score))
        if found:
            best = max(found, key=lambda candidate: candidate.score)
            if is_study:
                return replace(best, text=self._with_its_subject(best))
            return best
        return self._title_in_usual_place(at, near)

    def _title_in_usual_place(self, at: int, near: Sequence[int]) -> _Found | None:
        """Return the part that stands where this CV's titles usually do, if something else can be the employer."""
        names = [(place, part) for place, part in self._parts(near) if not part.is_place and not part.may_be_town]
        usual = [(place, part) for place, part in names if place - at == self._title_offset and not _names_a_body(part)]
        lines_with_names = {place for place, _ in names if not self._lines[place].is_item}
        has_employer_too = len(lines_with_names) > 1 or (self._group and self._lines[at].rank >= BELOW_HEADINGS)
        is_detail = self._lines[at].is_item and self._has_entry
        if usual and has_employer_too and not is_detail:
            place, part = usual[0]
            return _Found(part.text, place)
        return None

    def _with_its_subject(self, degree: _Found) -> str:
        """Return "BSc (Hons) Physics" or "Bachelor's degree, Computer Science" whole."""
        parts = self._lines[degree.at].first.parts
        own = [part.text for part in parts if not (_names_a_body(part) or part.is_place or part.may_be_town)]
        has_school = any(map(_names_a_body, parts))
        is_bare = len(degree.text.replace("degree", "").split()) == 1
        if is_bare and (has_school or len(own) == len(parts)):
            return ", ".join(own[:3])
        return degree.text

    def _employer(self, at: int, near: Sequence[int], title: _Found | None) -> _Found | None:
        """Return the likeliest employer or school: a name nearby, the employer before, or the Acme of "CEO Acme"."""
        found = [*self._names(at, near, title)]
        if self._group and title and self._group.may_hold(self._lines[at].first.period):
            found.append(replace(self._group.name, score=self._likelihood_of_the_same(title)))
        rest = split_after_title(title.text)[1] if title and self._lines[at].section == "job" else ""
        if title and rest:
            found.append(_Found(rest, title.at, AFTER_THE_TITLE))
        if not found and self._lines[at].section == "education":  # a university goes by its town's name
            found = [_Found(part.text, place) for place, part in self._parts([at]) if part.is_place]
        return max((name for name in found if name.score > LEAST_SCORE), key=lambda name: name.score, default=None)

    def _names(self, at: int, near: Sequence[int], title: _Found | None) -> Iterator[_Found]:
        """Yield each nearby name, scored for how likely it is to be the employer."""
        title_at = title.at if title else at
        first, last = sorted((at, title_at))
        for place in near:
            line = self._lines[place]
            names = [part for part in line.first.parts if not part.is_place]
            if title and place == title.at:
                names = [part for part in names if part.text not in title.text.split(", ") and part.text != title.text]
            for order, part in enumerate(names):
                if title and place == title.at:
                    is_a_unit = part.joint == "at" and has("units", part.text)
                    joint = "comma" if is_a_unit else part.joint
                    score = BY_JOINT[joint]
                elif place == at:
                    score = BESIDE_THE_DATES if title else ON_ITS_OWN_LINE
                else:
                    score = ON_ITS_OWN_LINE
                score += NAMES_A_BODY if _names_a_body(part) else 0
                score += LATER_ON_ITS_LINE if order and part.joint != "at" else 0
                score += MAY_BE_A_TOWN if part.may_be_town and part.joint != "at" else 0
                score += IS_A_TITLE if title and is_job_title(part.text) else 0
                score += IN_SMALL_LETTERS if part.is_in_small_letters else 0
                score += BELOW_THE_CAPTION if place > last else 0
                score += A_LINE_FURTHER * max(first - place - 1, place - last - 1, 0)
                score += ONE_OF_A_LIST if len(names) > 3 or self._is_a_detail_above(place, first) else 0
                yield _Found(part.text, place, score)

    def _is_a_detail_above(self, place: int, first: int) -> bool:
        """Return whether a line that is above a caption belongs to the entry before it.

        `place` is that line's index, and `first` that of the caption's first line. A list of tools at the end of
        one job is such a line, and must not be taken for the next job's employer.
        """
        line = self._lines[place]
        caption = self._lines[first]
        is_subordinate = line.rank > caption.rank
        if place >= first or not is_subordinate:
            return False
        # Under an employer's heading, the next position needs no employer of its own.
        if self._group and self._group.is_announced and place == self._last_used + 1:
            return self._lines[self._group.name.at].is_heading
        caption_has_a_title = any(_likeness_to_a_title(part) for part in caption.first.parts)
        caption_is_complete = caption_has_a_title and len(caption.first.parts) > 1
        names = [part for part in line.first.parts if not part.is_place and not part.may_be_town]
        is_a_list = len(names) > 2
        follows_an_entry = self._last_used >= 0
        return follows_an_entry and (caption_is_complete or is_a_list)

    def _likelihood_of_the_same(self, title: _Found) -> float:
        """Return the score of the employer of the position before, as the employer of this title too."""
        assert self._group
        above = self._lines[self._group.name.at]
        between = self._lines[self._group.name.at + 1 : title.at + 1]
        is_under_it = above.is_heading and all(line.rank > above.rank for line in between)
        if is_under_it and self._group.is_announced:
            return SURELY_THE_SAME
        if is_under_it or self._group.is_announced:
            return PERHAPS_THE_SAME
        return LEAST_SCORE / 2 + AFTER_THE_TITLE

    def _update_group(self, at: int, title: _Found | None, employer: _Found | None) -> None:
        """Remember an employer that stands above its title or has none, since more positions may follow under it."""
        if self._group and employer and employer.at == self._group.name.at:
            return
        if not employer or (title and employer.at >= title.at):
            self._group = None
            return
        whole = self._lines[at].first.period if not title else None
        has_length = self._lines[min(employer.at + 1, at)].first.is_duration
        self._group = _Group(employer, whole, bool(whole) or has_length)


def _likeness_to_a_degree(part: CaptionPart) -> float:
    return 1.0 if degree_level(part.text) else 0.0


def _likeness_to_a_title(part: CaptionPart) -> float:
    """Return how much a part reads as a job's title, from 0 to 2. The figures were set by hand."""
    if is_job_title(part.text) or is_break(part.text):
        return 2.0 if part.joint != "bracket" else 0.5
    if split_after_title(part.text)[1] and not has("schools", part.text.rpartition(" ")[2]):
        return 1.0
    return 0.0


def _names_a_body(part: CaptionPart) -> bool:
    """Return whether a part names a school or a company, as "Leeds University" and "Acme Ltd" do."""
    return len(part.text.split()) > 1 and (has("schools", part.text) or has("legal_forms", part.text))


def _kind(dated: CvLine, title: str, employer: str, period: Period) -> EntryKind | None:
    """Return the kind of an entry, or None if it is unpaid work or too little of it was found."""
    if has("unpaid", title):
        return None
    if is_break(title):
        return "break"
    if dated.section == "education":
        return "education" if title or has("schools", employer) else None
    if (title and employer) or (period.ranged and (title or employer)):
        return "job"
    return None


def _periods(steps: Sequence[Caption], whole: Period | None) -> list[Period | None]:
    """Return the period of each position on a line of promotions. `whole` is the time at that employer, if known.

    A position ends when the next begins, at the latest. One that is left open ends when the owner left the employer.
    """
    periods: list[Period | None] = []
    for step, following in zip(steps, [*steps[1:], Caption()], strict=True):
        period = step.period
        if not period and following.period and not periods:
            period = whole
        if period and following.period and period.last.count > following.period.start.count:
            period = Period(period.start, following.period.start)
        elif period and whole and not period.end:
            period = Period(period.start, whole.end)
        periods.append(period)
    return periods
