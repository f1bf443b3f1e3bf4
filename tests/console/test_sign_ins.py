"""Who gets into the console, and for how long."""

import re

import pytest
from harness import csrf, login_link, signed_in

from corpus_server.web import console


@pytest.fixture
def owner(sample):
    return signed_in(sample)


def test_every_console_route_needs_a_sign_in(sample):
    with_token = sample.visitor(sample.output_of("token", "create").strip())
    visitors = [sample.public, sample.invited(), with_token]
    for handler in console.ROUTES:
        (path,) = handler.paths
        (method,) = handler.http_methods
        if path.startswith("/admin/login"):
            continue
        for visitor in visitors:
            assert visitor.request(method, re.sub("{.*}", "x", path)).headers["location"] == "/admin/login"


def test_a_link_signs_in_once(sample):
    link = login_link(sample)
    first = sample.visitor()
    assert first.get(link).status_code == 303
    assert first.sees("journal/2026-02-14")
    assert sample.visitor().get(link).status_code == 403


def test_a_scanners_head_request_does_not_use_a_link_up(sample):
    link = login_link(sample)
    sample.visitor().head(link)
    assert sample.visitor().get(link).status_code == 303


def test_a_sign_in_can_be_revoked(sample, owner):
    sign_in = re.search(r"sign-in (\w+) \(this one", owner.get("/admin/account").text)[1]
    sample.output_of("token", "revoke", sign_in)
    assert not owner.sees("journal/2026-02-14")


def test_a_sign_in_expires(sample, owner):
    sample.sql("UPDATE credentials SET expires = 1 WHERE created = (SELECT max(created) FROM credentials)")
    assert owner.get("/admin").status_code == 303


def test_a_browsers_form_needs_its_token(sample, owner):
    form = {"role": "friend", "label": "Kim"}
    browser = {"Origin": sample.url}
    assert owner.post("/admin/invites", data=form, headers=browser).status_code == 403
    assert owner.post("/admin/invites", data=form | {"csrf": csrf(owner)}, headers=browser).is_success


def test_a_change_is_logged_with_its_sign_in(owner):
    owner.post("/admin/invites", data={"role": "friend"})
    assert re.search(r"sign-in \w+ made the invite", owner.get("/admin/account").text)
