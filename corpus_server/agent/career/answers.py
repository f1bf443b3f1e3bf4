"""Answers from the profile: the CV's own lines, under an opening sentence that the server words from them."""

from collections.abc import Sequence

from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.agent.career.evidence import quotation_of, quotations_for
from corpus_server.agent.career.questions import CareerQuestion
from corpus_server.agent.career.roles import jobs_as
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.markers import as_text
from corpus_server.agent.quoting.quotations import Quotation
from corpus_server.agent.turn import Answer, Source, Trace
from corpus_server.profile.entry import Entry
from corpus_server.profile.periods import Month, length_of
from corpus_server.profile.profile import Profile
from corpus_server.profile.vocabulary import A_DEGREE, degree_level

MAX_LISTED = 20
MAX_PAPERS = 8
JOBS_WITH_THE_CV = 3
AS_WRITTEN = "From the CV:"
# The kinds of question whose answer rests only on the entries that it lists. "My first job" rests on all the jobs.
_SELF_CONTAINED_KINDS = ("tenure", "there", "degree", "highest", "studies")
Finding = tuple[str, Sequence[Entry]]  # an opening in Markdown, and what it rests on


def answer_from(profile: Profile, asked: CareerQuestion, scope: Scope, trace: Trace) -> Answer | None:
    """Answer a career question from the profile, or return None if it is silent, since another note may not be.

    If the opening sentence would rest on an entry that is only a guess at the CV's layout, `AS_WRITTEN` replaces it.
    """
    if asked.kind == "cv":
        return _the_cv(profile, scope, trace)
    if asked.kind == "papers":
        papers = [paper for paper in profile.listed("publications") if not paper.is_nested]
        opening = "Publications:"
        if len(papers) > MAX_PAPERS:
            opening = f"The first {MAX_PAPERS} of {len(papers)} publications:"
        return listing(opening, [quotation_of(paper.path, paper.block, scope) for paper in papers[:MAX_PAPERS]], trace)
    opening, entries = _finding(profile, asked)
    rests_on = entries if asked.kind in _SELF_CONTAINED_KINDS else [*entries, *profile.jobs]
    if not all(entry.is_known for entry in rests_on):
        opening = AS_WRITTEN
    return listing(opening, quotations_for(entries[:MAX_LISTED], scope), trace)


def listing(opening: str, quotations: Sequence[Quotation], trace: Trace) -> Answer | None:
    """Return an answer that lists quotations under an opening, or None if there are none. They go on the trace."""
    if not quotations:
        return None
    lines = [f"- {_in_one_line(quotation)} [{n}]" for n, quotation in enumerate(quotations, 1)]
    Evidence(trace).add(quotation.excerpt for quotation in quotations)
    return Answer(
        "\n".join([opening, "", *lines]), tuple(quotation.cite(n) for n, quotation in enumerate(quotations, 1))
    )


def _the_cv(profile: Profile, scope: Scope, trace: Trace) -> Answer | None:
    if not profile.cvs:
        return None
    cv = profile.cvs[0]
    url = scope.collection.url(cv)
    latest = [job for job in profile.jobs[::-1] if job.path == cv.path][:JOBS_WITH_THE_CV]
    if latest:
        opening = f"[The whole CV]({url}) is here, ready to print or save as PDF. From it:"
        answer = listing(opening, quotations_for(latest, scope), trace)
    else:  # the page may hold no more than a link to a file
        answer = listing(f"[The page for my CV]({url}) begins:", [quotation_of(cv.path, 0, scope)], trace)
    if not answer:
        return None
    return replace(answer, nearest=(Source(cv.path, cv.title, url),))


def _in_one_line(quotation: Quotation) -> str:
    return " · ".join(map(as_text, quotation.text.split("\n")))


def _finding(profile: Profile, asked: CareerQuestion) -> Finding:
    """Return the entries that answer a career question, with the sentence that introduces them."""
    if len(asked.employers) > 1:
        return _of_namesakes(profile, asked)
    employer = asked.employers[0] if asked.employers else ""
    jobs = profile.jobs
    current = profile.current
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
            return _beside(profile, employer, later=asked.kind == "after")
        case "during" if asked.moment:
            entries = _jobs_then_the_rest(profile)
            at_the_time = [entry for entry in entries if entry.period.ranged and entry.period.includes(asked.moment)]
            if asked.moment.year > Month.now().year:
                at_the_time = []
            return f"By the dates in my notes, in {asked.moment}:", at_the_time
        case "tenure":
            return _how_long(f"at {as_text(employer)}", _entries_to_show(profile.at(employer)))
        case "tenure_now":
            return _how_long("in my current job", current[:1])
        case "there":
            return f"My time at {as_text(employer)}:", _entries_to_show(profile.at(employer))
        case "years":
            return _how_long("in the jobs that I list", jobs)
        case "years_as":
            return _how_long("in these jobs", jobs_as(asked.role, profile))
        case "history":
            return "My jobs, the latest first:", jobs[::-1]
        case "degree":
            at_that_level = [study for study in profile.studies if degree_level(study.title) == asked.degree]
            return "My education at that level:", at_that_level
        case "highest":
            return "The highest qualification in my notes is:", _by_level(profile)[:1]
    studies = _by_level(profile) if has_a_degree(profile) else []
    return "My education:", studies


def _of_namesakes(profile: Profile, asked: CareerQuestion) -> Finding:
    """Return the jobs to show where a name fits several employers. They may not be one firm, so there is no sum."""
    if asked.kind in ("before", "after"):
        return _finding(profile, CareerQuestion("history"))
    jobs = [job for job in profile.jobs if job.employer in asked.employers]
    return "More than one employer in my notes goes by that name:", jobs


def _ending(job: Entry) -> int:
    return job.period.last.count


def _jobs_then_the_rest(profile: Profile) -> list[Entry]:
    return [*profile.jobs, *(entry for entry in profile.entries if entry.kind != "job")]


def _entries_to_show(stay: Sequence[Entry]) -> list[Entry]:
    """Return the positions at an employer, and the whole time there too if that is over a year longer than they are."""
    positions = [entry for entry in stay if entry.title]
    years_in_positions = length_of(position.period for position in positions).years
    years_there = length_of(entry.period for entry in stay).years
    if positions and years_in_positions >= years_there - 1:
        return positions
    return list(stay)


def _how_long(where: str, jobs: Sequence[Entry]) -> Finding:
    if not all(job.period.ranged for job in jobs):
        return "My notes give these dates:", jobs
    length = length_of(job.period for job in jobs)
    figure = str(length)
    overlap = ", counting the overlap once" if length.overlapped else ""
    how = "I worked that out from these dates" + overlap
    so_far = " so far" if any(job.period.is_current for job in jobs) else ""
    return f"**{figure[0].upper()}{figure[1:]}** {where}{so_far}. {how}:", jobs


def _beside(profile: Profile, employer: str, *, later: bool) -> Finding:
    """Return the job before or after those at an employer, and any break on the way to it."""
    joined = min(entry.period.start.count for entry in profile.at(employer))
    others = [entry for entry in profile.entries if entry in profile.jobs or entry.kind == "break"]
    others = [entry for entry in others if entry.employer != employer and (entry.period.start.count > joined) == later]
    onward = others if later else others[::-1]
    nearest_job = next((at for at, entry in enumerate(onward) if entry.kind == "job"), len(onward))
    direction = "after" if later else "before"
    return f"By the dates in my notes, {direction} {as_text(employer)}:", onward[: nearest_job + 1]


def has_a_degree(profile: Profile) -> bool:
    return any(degree_level(entry.title) >= A_DEGREE or entry.standing == "structured" for entry in profile.studies)


def _by_level(profile: Profile) -> list[Entry]:
    """Return the studies, the highest first.

    A degree that is still being studied for is not yet held, so it comes last.
    """
    studies = [entry for entry in profile.studies if degree_level(entry.title) or entry.is_known]
    return sorted(
        studies, key=lambda study: (is_finished(study), degree_level(study.title), _ending(study)), reverse=True
    )


def is_finished(study: Entry) -> bool:
    return bool(study.period.end) and not study.period.is_current and study.period.last.year <= Month.now().year
