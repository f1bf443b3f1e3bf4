"""The console's table of a CV's entries, and the model's proposal for it."""

import html
import json
import re
from functools import partial

import pytest
from harness import ALL, Site, signed_in
from scripted_model import Reply

CV = """## Experience

### Night Owl · Orrery
Mar 2019 – Feb 2022

### Carer, Marlbrook Hospital
2012 – 2019

I was a tutor at Corio College from 2008 to 2011.
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    with Site(tmp_path_factory.mktemp("cv"), {"cv.md": CV}, {"public": ALL}).serving(**model.environment()) as served:
        yield served


def form_in(page):
    """Return the fields of the page's table, with each entry as a job."""
    form = {}
    for name, value in re.findall(r'<input[^>]* name="([\w.]+)" value="([^"]*)"', page):
        form[name] = html.unescape(value)
        if name.startswith("title."):
            form[name.replace("title", "kind")] = "job"
    return form


def employers(site):
    return [job["name"] for job in site.public.get("/resume.json").json()["work"]]


@pytest.fixture
def withdraw(site):
    """Confirms the table with one entry corrected and one added, and gives a function that withdraws it."""
    owner = signed_in(site)
    form = form_in(owner.get("/admin/cv").text)
    form |= {"title.0": "Night Owl", "employer.0": "Orrery"}
    form |= {"title.2": "tutor", "employer.2": "Corio College", "period.2": "2008-2011"}
    assert "You have confirmed" in owner.post("/admin/cv", data=form, follow_redirects=True).text
    withdrawing = partial(owner.post, "/admin/cv", data=form | {"withdraw": "yes"})
    yield withdrawing
    withdrawing()


def test_nothing_is_published_as_data_before_it_is_confirmed(site):
    assert employers(site) == []


def test_confirmed_entries_are_published_as_data(site, withdraw):
    assert employers(site) == ["Orrery", "Marlbrook Hospital", "Corio College"]


def test_confirmed_entries_are_used_for_sums(site, withdraw):
    assert "**3 years** at Orrery" in site.visitor().ask("How long were you at Orrery?")["content"]


def test_the_note_that_holds_the_entries_is_not_public(site, withdraw):
    assert signed_in(site).sees("Confirmed CV entries")
    assert not site.public.sees("Confirmed CV entries")


def test_a_confirmation_can_be_withdrawn(site, withdraw):
    withdraw()
    assert employers(site) == []


def test_a_value_that_is_not_in_the_cv_is_refused_with_the_form_kept(site):
    owner = signed_in(site)
    response = owner.post("/admin/cv", data=form_in(owner.get("/admin/cv").text) | {"employer.0": "NASA"})
    assert response.status_code == 400
    assert form_in(response.text)["employer.0"] == "NASA"


def test_the_models_proposal_keeps_only_what_the_cv_has(site, model):
    lines = [
        {"kind": "job", "title": "tutor", "employer": "Corio College", "dates": "from 2008 to 2011"},
        {"kind": "job", "title": "Director", "employer": "Orrery", "dates": "Mar 2019 – Feb 2022"},
        {"kind": "job", "title": "Carer", "employer": "Marlbrook Hospital", "dates": "2010 – 2019"},
    ]
    model.script(Reply(lambda request: "\n".join(map(json.dumps, lines))))
    owner = signed_in(site)
    page = owner.post("/admin/cv", data=form_in(owner.get("/admin/cv").text) | {"ask": "yes"}).text
    assert re.findall('role="alert">(.*)<', page) == []
    form = form_in(page)
    assert form["employer.0"] == "Corio College"
    assert form["period.0"] == "2008 to 2011"
    assert form["employer.1"] == ""
    assert employers(site) == []
