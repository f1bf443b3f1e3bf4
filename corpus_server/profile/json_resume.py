"""The profile in the JSON Resume format. A job that is only proposed is left out."""

from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.corpus.cv_data.addresses import label_of
from corpus_server.corpus.cv_data.record import PART_BREAK
from corpus_server.corpus.note import Block
from corpus_server.profile.entry import Entry
from corpus_server.profile.introduction import addresses_of, bio_of
from corpus_server.profile.listed import Listed
from corpus_server.profile.periods import Month
from corpus_server.profile.profile import profile_of


class _Part(Struct, omit_defaults=True, rename="camel"):
    pass


class ResumeLink(_Part):
    network: str
    url: str


class Location(_Part):
    city: str = ""
    region: str = ""


class Basics(_Part):
    name: str = ""
    label: str = ""
    image: str = ""
    email: str = ""
    url: str = ""
    summary: str = ""
    location: Location | None = None
    profiles: list[ResumeLink] = []


class Work(_Part):
    name: str = ""
    position: str = ""
    start_date: str = ""
    end_date: str = ""
    summary: str = ""
    highlights: list[str] = []


class Education(_Part):
    institution: str = ""
    study_type: str = ""
    start_date: str = ""
    end_date: str = ""


class Skill(_Part):
    name: str
    keywords: list[str] = []


class Project(_Part):
    name: str
    description: str = ""


class Publication(_Part):
    name: str
    summary: str = ""


class Resume(Struct):
    basics: Basics
    work: list[Work]
    education: list[Education]
    skills: list[Skill]
    projects: list[Project]
    publications: list[Publication]


def resume_of(scope: Scope, site_url: str, image: str, links: list[str]) -> Resume:
    """Return the profile as this reader may see it. `links` are those of the settings."""
    profile = profile_of(scope)
    addresses = links or addresses_of(scope)
    city, _, region = profile.place.partition(", ")
    emails = [address.removeprefix("mailto:") for address in addresses if address.startswith("mailto:")]
    websites = [address for address in addresses if address.startswith("http")]
    basics = Basics(
        name=scope.owner_name,
        label=scope.tagline,
        image=image,
        email=emails[0] if emails else "",
        url=site_url,
        summary=bio_of(scope),
        location=Location(city, region) if city else None,
        profiles=[ResumeLink(label_of(address), address) for address in websites],
    )
    jobs = [job for job in reversed(profile.jobs) if job.is_known]
    studies = [study for study in reversed(profile.studies) if study.is_known]
    skills = _grouped(profile.listed("skills"))
    projects = _grouped(profile.listed("projects"))
    publications = _grouped(profile.listed("publications"))
    return Resume(
        basics=basics,
        work=[_work(job, scope) for job in jobs],
        education=[Education(study.employer, study.title, *_dates(study)) for study in studies],
        skills=[_skill(name, below) for name, below in skills],
        projects=[Project(name, " ".join(below)) for name, below in projects],
        publications=[_publication(name) for name, _ in publications],
    )


def _publication(line: str) -> Publication:
    name, _, summary = line.partition(PART_BREAK)
    return Publication(name, summary)


def _work(job: Entry, scope: Scope) -> Work:
    blocks = scope.collection.notes[job.path].blocks
    details: list[Block] = [blocks[at] for at in job.details if at not in job.blocks]
    summary = " ".join(block.prose for block in details if block.kind == "text")
    highlights = [block.prose for block in details if block.kind == "item"]
    return Work(job.employer, job.title, *_dates(job), summary, highlights)


def _dates(entry: Entry) -> tuple[str, str]:
    end = _iso(entry.period.end) if entry.period.end else ""
    return _iso(entry.period.start), end


def _iso(month: Month) -> str:
    if month.month:
        return f"{month.year}-{month.month:02}"
    return str(month.year)


def _grouped(lines: list[Listed]) -> list[tuple[str, list[str]]]:
    """Return each line with those that are nested under it."""
    groups: list[tuple[str, list[str]]] = []
    for line in lines:
        if line.is_nested and groups:
            groups[-1][1].append(line.text)
        else:
            groups.append((line.text, []))
    return groups


def _skill(line: str, below: list[str]) -> Skill:
    name, _, listed = line.partition(":")
    return Skill(name.strip(), [*(keyword.strip() for keyword in listed.split(",") if keyword.strip()), *below])
