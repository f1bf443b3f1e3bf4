"""A CV that is kept as data: read in place, imported, and shown with nothing that is not meant for display."""

import io
import json
import zipfile

import pytest
from harness import ALL, Site, mentions, signed_in

from corpus_server.access.scope import OWNER, Audience
from corpus_server.console.writing.drafts import write_drafts
from corpus_server.importing.isolation import read_file
from corpus_server.profile.profile import profile_of

SECRETS = ("555 0100", "Mill Lane", "1984", "95000", "Referee Rolf")
JSON_RESUME = json.dumps(
    {
        "basics": {
            "name": "Ada Lund",
            "label": "Ward sister",
            "phone": "555 0100",
            "summary": "I run a night ward, and I teach those who are new to it.",
            "location": {"address": "12 Mill Lane", "city": "Cork", "countryCode": "IE"},
            "profiles": [{"network": "GitHub", "username": "adalund"}],
        },
        "work": [
            {
                "name": "Orrery",
                "position": "Nurse",
                "startDate": "2019-03-01",
                "salary": 95000,
                "highlights": ["Nights"],
            },
            {"name": "Marlbrook", "position": "Carer", "startDate": "2012-01", "endDate": "2019-02"},
        ],
        "education": [{"institution": "Eastmere University", "studyType": "BSc", "area": "Nursing", "endDate": "2011"}],
        "skills": [{"name": "Clinical", "keywords": ["Triage", "Phlebotomy"]}],
        "references": [{"name": "Referee Rolf", "reference": "Good"}],
    }
)
FORMATS = {
    "resume.json": JSON_RESUME,
    "Ada_Lund_CV.yaml": """cv:
  name: Ada Lund
  phone: 555 0100
  location: 12 Mill Lane, Cork
  sections:
    experience:
      - {company: Orrery, position: Nurse, start_date: 2019-03, end_date: present}
    extras:
      - {label: Date of birth, details: 1984}
    referees:
      - Referee Rolf
""",
    "_data/cv.yml": """- title: General Information
  type: map
  contents: [{name: Full Name, value: Ada Lund}, {name: Born, value: 1984}]
- title: Work Experience
  type: time_table
  contents:
    - {title: Nurse, institution: '<a href="https://orrery.example">Orrery</a>', year: March 2019 - Present}
""",
    "_data/experience.toml": """[[jobs]]
company = {name = "Orrery"}
pay = 95000
positions = [{designation = "Nurse", start = "Mar 2019"}]
""",
    "content/authors/admin/_index.md": """---
title: Ada Lund
superuser: true
role: Ward sister
work: [{position: Nurse, company_name: Orrery, date_start: 2019-03-01, date_end: ''}]
phone: 555 0100
---
Ada runs a night ward.
""",
}
JEKYLL = {"_config.yml": "author: Ada Lund\ndescription: Nights, mostly\n"}
BIBTEX = r"""@article{a, author = {Lund, Ada and M{\"u}ller, Kai}, title = {Sleep on {N}ight Wards}, journal = {Nursing}, year = 2021}"""


def jobs_of(scope):
    return [(job.name, str(job.period), job.standing) for job in profile_of(scope).jobs]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
@pytest.mark.parametrize("file", FORMATS)
def test_each_format_gives_its_jobs_without_private_fields(library_of, file, saved):
    config = {"hugo.toml": ""} if "authors" in file else JEKYLL
    scope = library_of(config | {file: saved(FORMATS[file])}).scope(Audience())
    note = scope.collection.notes[file.rpartition(".")[0]]
    assert jobs_of(scope)[-1] == ("Nurse at Orrery", "March 2019 to now", "structured")
    assert mentions(repr((note.meta, note.blocks)), *SECRETS) == []


@pytest.mark.parametrize("file", FORMATS)
def test_each_format_is_imported_as_a_draft(library_of, file):
    library = library_of({"a.md": "A."})
    (path,) = write_drafts(library, file, read_file(file, FORMATS[file].encode())).written
    assert jobs_of(library.scope(OWNER))[-1] == ("Nurse at Orrery", "March 2019 to now", "structured")
    assert jobs_of(library.scope(Audience())) == []
    assert mentions((library.notes_folder / f"{path}.md").read_text(), *SECRETS) == []


@pytest.mark.parametrize(
    "entry", ["'Mobile: 07700 900123'", "'Mobile number: 07700 900123'", "{label: Mobile, details: (0) 7700-900123}"]
)
def test_a_mobile_number_is_left_out_but_mobile_skills_are_not(public_of, entry):
    sections = (
        f"experience: [{{company: Orrery, position: Nurse, start_date: 2019}}], extras: [{entry}, 'Mobile: Swift']"
    )
    (cv,) = public_of({"cv.yaml": f"cv: {{name: Ada Lund, sections: {{{sections}}}}}"}).notes.values()
    assert mentions(repr(cv.blocks), "900123", "Swift") == ["Swift"]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_linkedins_export_gives_a_cv_without_the_rest(library_of):
    export = {
        "Profile.csv": "First Name,Last Name,Address,Birth Date,Headline\nAda,Lund,12 Mill Lane,1984,Ward sister\n",
        "Positions.csv": "Company Name,Title,Description,Location,Started On,Finished On\nOrrery,Nurse,,Cork,Mar 2019,\n",
        "messages.csv": "FROM,CONTENT\nReferee Rolf,Hello\n",
    }
    library = library_of({"a.md": "A."})
    (path,) = write_drafts(library, "export.zip", read_file("export.zip", zipped(export))).written
    assert jobs_of(library.scope(OWNER)) == [("Nurse at Orrery", "March 2019 to now", "structured")]
    assert mentions((library.notes_folder / f"{path}.md").read_text(), *SECRETS) == []


def test_substacks_export_gives_the_free_published_posts():
    rows = [
        "1.bees,2021-05-01T08:00:00Z,true,everyone,Bees",
        "2.paid,2021-06-01,true,only_paid,P",
        "3.d,,false,everyone,D",
    ]
    export = {"posts.csv": "\n".join(["post_id,post_date,is_published,audience,title", *rows])}
    export |= {f"posts/{name}.html": "<p>Words.</p>" for name in ("1.bees", "2.paid", "3.d")}
    posts = read_file("export.zip", zipped(export)).documents
    assert [(post.title, post.date) for post in posts] == [("Bees", "2021-05-01")]


def test_bibtex_gives_the_owners_publications(library_of):
    scope = library_of(JEKYLL | {"_bibliography/papers.bib": BIBTEX}).scope(Audience())
    papers = [paper.text for paper in profile_of(scope).listed("publications")]
    assert papers == ["Sleep on Night Wards · Ada Lund, Kai Müller · Nursing · 2021"]


@pytest.mark.parametrize(
    "files",
    [
        JEKYLL | {"assets/json/resume.json": JSON_RESUME.replace("Ada Lund", "Albert Einstein")},
        {"resume.json": JSON_RESUME.replace("Ada Lund", "John Doe")},
        {"index.md": "# Mira Holt\n\nHello.", "people/ada/resume.json": JSON_RESUME},
        JEKYLL | {"_bibliography/read.bib": BIBTEX.replace("Lund, Ada", "Berg, Bo")},
        JEKYLL | {"_data/jobs.yml": "- {company: Orrery, role: Nurse, applied: 2026-05-18, status: Rejected}"},
        JEKYLL | {"_data/jobs.yml": "- {company: Orrery, role: Nurse, date: 2026-05-18}"},
        JEKYLL | {"_data/cv.yml": "private: true\nwork: [{company: Orrery, role: Nurse, start: 2019}]"},
        JEKYLL | {"_data/cv.yml": "work: [{company: Orrery, role: Nurse, start: 2019, hidden: true}]"},
        JEKYLL | {"_data/_old-cv.yml": FORMATS["_data/cv.yml"]},
        {"_config.yml": "exclude: [_data/cv.yml]", "_data/cv.yml": FORMATS["_data/cv.yml"]},
    ],
)
def test_what_is_anothers_or_marked_is_not_shown(library_of, files):
    assert [note.path for note in library_of(files).scope(Audience()).collection.notes.values() if note.is_data] == []


def test_an_end_under_an_unknown_key_is_not_taken_for_the_present(library_of):
    library = library_of({"cv.yml": "work: [{company: Orrery, role: Nurse, start: 03/2012, quit: 08/2013}]"})
    assert profile_of(library.scope(Audience())).current == []


@pytest.mark.parametrize("text", ["work: [", "a: &a [*a]", "[" * 10_000], ids=["broken", "loop", "deep"])
def test_a_cv_that_cannot_be_read_is_named_and_never_served(library_of, text):
    vault = library_of({"cv.yml": text, "a.md": "[CV](cv.yml)"}).vault
    assert [problem.file for problem in vault.problems] == ["cv.yml"]
    assert vault.files == {}


def test_other_data_stays_an_attachment(public_of):
    public = public_of(JEKYLL | {"data/tides.json": "[1]", "a.md": "---\n---\n[T](data/tides.json)"})
    assert list(public.files) == ["data/tides.json"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    notes = {
        "hugo.toml": """[params]
author = "Ada Lund"
socialIcons = [{name = "linkedin", url = "https://www.linkedin.com/in/ada"}]
[[menu.main]]
name = "Résumé"
url = "/resume/"
""",
        "content/resume/index.md": "---\ntitle: Resume\n---\n",
        "content/posts/20131029-bees.md": "I keep two hives, and I have used Java for 3 years.",
        "content/notes/now.md": "I have been a manager since February 2025.",
        "data/resume.json": JSON_RESUME,
        "data/papers.bib": BIBTEX,
        "data/old/cv.json": JSON_RESUME.replace("Ada Lund", "Ada Berg"),
    }
    roles = {"public": f'{ALL}\ndeny = ["data/papers"]', "recruiter": ALL}
    with Site(tmp_path_factory.mktemp("hugo"), notes, roles).serving() as served:
        yield served


@pytest.mark.parametrize(
    "words",
    ["<h1>Ada Lund</h1>", "Ward sister", "Nurse at Orrery", "https://github.com/adalund", ">Résumé</a>", "night ward"],
)
def test_the_first_screen_says_who_this_is(site, words):
    assert words in site.public.get("/").text


@pytest.mark.parametrize(
    "starter",
    ["Tell me about yourself", "Where have you worked?", "What are your main papers?", "Where did you study?"],
)
def test_each_starter_gets_a_sure_answer(site, starter):
    visitor = site.invited()
    assert f">{starter}</a>" in visitor.get("/").text
    answer = visitor.ask(starter)
    assert answer["citations"]
    assert not answer["uncertain"]


def test_resume_json_has_the_jobs_but_no_street(site):
    resume = site.public.get("/resume.json").json()
    assert resume["work"][0] == {
        "name": "Orrery",
        "position": "Nurse",
        "startDate": "2019-03",
        "highlights": ["Nights"],
    }
    assert resume["basics"]["location"] == {"city": "Cork", "region": "IE"}


def test_resume_json_is_what_its_caller_may_see(site):
    assert site.public.get("/resume.json").json()["publications"] == []
    assert site.invited().get("/resume.json").json()["publications"][0]["name"] == "Sleep on Night Wards"


def test_the_sites_own_address_for_the_cv_leads_to_the_data(site):
    assert site.public.get("/resume").headers["location"] == "/wiki/data/resume"


def test_the_data_file_itself_is_not_served(site):
    assert site.public.get("/files/data/resume.json").status_code == 404


def test_a_request_for_the_cv_gets_its_page(site):
    assert "(/wiki/data/resume)" in site.visitor().ask("Can I see your CV?")["content"]


def test_a_generators_folders_are_not_shown_by_name(site):
    assert "<summary>content " not in site.public.get("/wiki").text
    assert "content (" not in site.visitor().ask("What do you write about?")["content"]


def test_a_span_is_given_only_for_the_very_thing(site):
    answer = site.visitor().ask("How many years of Java?")
    assert answer["uncertain"] or answer["abstained"]
    assert "since February 2025" in site.visitor().ask("How long have you been a manager?")["content"]


def test_set_up_asks_about_a_cv_in_doubt(site):
    assert "it is about Ada Berg" in signed_in(site).get("/admin/start").text
    assert not site.public.sees("data/old/cv")


def test_a_cv_in_doubt_is_shown_while_the_owner_calls_it_theirs(site):
    owner = signed_in(site)
    owner.post("/admin/start/whose", data={"path": "data/old/cv", "own": "yes"})
    assert site.public.sees("data/old/cv")
    owner.post("/admin/start/whose", data={"path": "data/old/cv", "own": "no"})
    assert not site.public.sees("data/old/cv")


ASTRO_SITE = {
    "astro.config.mjs": "export default {}",
    "src/content/work/a.md": "---\ncompany: Orrery\nrole: Staff Nurse\ndateStart: 2015-03-01\ndateEnd: 2019-02-01\n---\nNights.",
    "src/content/work/b.md": "---\nemployer: Orrery\ntitle: Ward sister\nstart_date: 2019-02-01\nsalary: 95000\n---\nDays.",
    "src/content/work/c.md": "---\ncompany: Quillon\nrole: Spy\ndateStart: 2012-01-01\ndraft: true\n---\nSecret.",
    "src/content/pages/resume.md": "---\ndegrees:\n  - {school: Cork University, degree: BSc, date: 2014}\n"
    "certifications:\n  - {name: First aid, expired: true}\n---\n",
    "src/content/work/d.md": "---\ncompany: Quillon\nrole: recruiter\nstart: 2011\nend: 2012\n---\nFor them alone.",
    "src/content/work/e.md": "---\ncompany: Tesco\ntitle: Checkout redesign\nstart: 2010\n---\nA case study.",
    "src/content/demo/cv.md": "---\nname: John Doe\nwork:\n  - {company: Piper, position: CEO, start: 2009}\n---\n",
    "src/data/books.yml": "Career and life:\n  - title: A book that I liked\n",
}


@pytest.fixture
def astro_profile(library_of):
    return profile_of(library_of(ASTRO_SITE).scope(Audience()))


def test_jobs_with_a_page_each_are_read(astro_profile):
    assert [job.name for job in astro_profile.jobs] == ["Staff Nurse at Orrery", "Ward sister at Orrery"]
    assert "95000" not in str([note.blocks for note in astro_profile.pages])


def test_a_cv_in_front_matter_is_read(astro_profile):
    (cv,) = astro_profile.cvs
    assert cv.path == "src/content/pages/resume"
    assert cv.has("First aid (expired)")
    assert [(study.title, study.employer) for study in astro_profile.studies] == [("BSc", "Cork University")]
