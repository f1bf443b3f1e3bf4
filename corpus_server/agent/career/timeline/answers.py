"""Answers from the timeline: what the server worked out, and under it the lines that it worked from."""

from collections.abc import Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.career.timeline.entries import Timeline
from corpus_server.agent.career.timeline.evidence import quotations_for, stated_years
from corpus_server.agent.career.timeline.periods import Month, length_of
from corpus_server.agent.career.timeline.questions import Asked
from corpus_server.agent.career.timeline.reading import Entry
from corpus_server.agent.career.timeline.roles import is_leading_people, jobs_as
from corpus_server.agent.career.timeline.vocabulary import A_DEGREE, degree_level
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.markers import as_text
from corpus_server.agent.quoting.quotations import Quotation
from corpus_server.agent.turn import Answer, Trace

MAX_LISTED = 20
Finding = tuple[str, Sequence[Entry]]  # an opening in Markdown, and what it rests on


def answer_from(timeline: Timeline, asked: Asked, scope: Scope, trace: Trace) -> Answer | None:
    """None where the timeline is silent, since another note may not be."""
    if asked.kind in ("years", "years_as") and (stated := stated_years(asked.role, timeline, scope)):
        quotations, content = [stated], stated.markdown(1)
    else:
        opening, entries = _finding(timeline, asked, scope)
        if not (quotations := quotations_for(entries[:MAX_LISTED], scope)):
            return None
        content = "\n".join([opening, "", *(f"- {_in_one_line(one)} [{n}]" for n, one in enumerate(quotations, 1))])
    Evidence(trace).add(one.excerpt for one in quotations)
    trace.paths.update(one.excerpt.path for one in quotations)
    return Answer(content, tuple(one.cite(n) for n, one in enumerate(quotations, 1)))


def _in_one_line(quotation: Quotation) -> str:
    return " · ".join(map(as_text, quotation.text.split("\n")))


def _finding(timeline: Timeline, asked: Asked, scope: Scope) -> Finding:
    jobs = timeline.jobs
    current = [job for job in reversed(jobs) if job.period.is_current]
    past = sorted((job for job in jobs if job.period.last.count < Month.now().count), key=_ending, reverse=True)
    past = [job for job in past if job not in current]
    match asked.kind:
        case "current" | "latest" if current:
            return "By the dates in my notes, this is where I work now:", current
        case "current":
            return "No job in my notes runs to today. The most recent is:", past[:1]
        case "latest":
            return "By the dates in my notes, my most recent job is:", past[:1]
        case "previous":
            return "By the dates in my notes, the last job that I left was:", past[:1]
        case "first":
            return "The earliest job in my notes is:", jobs[:1]
        case "before" | "after":
            return _beside(timeline, asked.employer, later=asked.kind == "after")
        case "during" if asked.moment:
            held = [entry for entry in _whole(timeline) if entry.period.ranged and entry.period.includes(asked.moment)]
            return (
                f"By the dates in my notes, in {asked.moment}:",
                held if asked.moment.year <= Month.now().year else [],
            )
        case "tenure":
            return _how_long(f"at {as_text(asked.employer)}", _telling(timeline.at(asked.employer)))
        case "tenure_now":
            return _how_long("in my current job", current[:1])
        case "there":
            return f"My time at {as_text(asked.employer)}:", _telling(timeline.at(asked.employer))
        case "years":
            return _how_long("in the jobs that I list", jobs)
        case "years_as":
            where = "in jobs in which I led people" if is_leading_people(asked.role) else "in these jobs"
            return _how_long(where, jobs_as(asked.role, timeline, scope))
        case "history":
            return "My jobs, the latest first:", jobs[::-1]
        case "degree":
            return "My education at that level:", [
                one for one in timeline.studies if degree_level(one.title) == asked.degree
            ]
        case "highest":
            return "The highest qualification in my notes is:", _by_level(timeline)[:1]
    return "My education:", _by_level(timeline) if any(map(_is_degree, timeline.studies)) else []


def _ending(job: Entry) -> int:
    return job.period.last.count


def _whole(timeline: Timeline) -> list[Entry]:
    return [*timeline.jobs, *(entry for entry in timeline.entries if entry.kind != "job")]


def _telling(stay: Sequence[Entry]) -> list[Entry]:
    """The positions at an employer, and the whole time there if it is longer than they are."""
    positions = [entry for entry in stay if entry.title]
    is_covered = length_of(one.period for one in positions).years >= length_of(one.period for one in stay).years - 1
    return positions if positions and is_covered else list(stay)


def _how_long(where: str, jobs: Sequence[Entry]) -> Finding:
    if not all(job.period.ranged for job in jobs):
        return "My notes give these dates:", jobs
    length = length_of(job.period for job in jobs)
    figure = str(length)
    how = "I worked that out from these dates" + (", counting the overlap once" if length.overlapped else "")
    so_far = " so far" if any(job.period.is_current for job in jobs) else ""
    return f"**{figure[0].upper()}{figure[1:]}** {where}{so_far}. {how}:", jobs


def _beside(timeline: Timeline, employer: str, *, later: bool) -> Finding:
    """The next job in that direction, and any break on the way to it."""
    joined = min(entry.period.start.count for entry in timeline.at(employer))
    others = [entry for entry in timeline.entries if entry in timeline.jobs or entry.kind == "break"]
    others = [entry for entry in others if entry.employer != employer and (entry.period.start.count > joined) == later]
    onward = others if later else others[::-1]
    reach = next((at for at, entry in enumerate(onward) if entry.kind == "job"), len(onward))
    return f"By the dates in my notes, {'after' if later else 'before'} {as_text(employer)}:", onward[: reach + 1]


def _is_degree(entry: Entry) -> bool:
    return degree_level(entry.title) >= A_DEGREE


def _by_level(timeline: Timeline) -> list[Entry]:
    """A degree that is still being studied for is not yet held, so it comes last."""
    studies = [entry for entry in timeline.studies if degree_level(entry.title)]
    return sorted(studies, key=lambda one: (is_finished(one), degree_level(one.title), _ending(one)), reverse=True)


def is_finished(study: Entry) -> bool:
    return bool(study.period.end) and not study.period.is_current and study.period.last.year <= Month.now().year
