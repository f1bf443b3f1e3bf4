"""A backup that is restored while the site is served."""

from types import SimpleNamespace

import pytest
from harness import Site, write


@pytest.fixture(scope="module")
def restored(tmp_path_factory):
    """A site that was backed up, then lost its turns, revoked one invite and narrowed another, and was restored."""
    with Site(tmp_path_factory.mktemp("site")).serving() as site:
        revoked = site.invite()
        narrowed = site.invite()
        site.public.ask("What is Lantern?")
        assert site.run("backup", "copy.db").returncode == 0
        site.sql("DELETE FROM turns")
        site.output_of("invite", "revoke", revoked["id"])
        write(site.roles, {"recruiter.toml": 'allow = ["about"]'})
        site.output_of("invite", "refresh", narrowed["id"])
        assert site.run("restore", "copy.db").returncode == 0
        yield SimpleNamespace(site=site, revoked=revoked["token"], narrowed=narrowed["token"])


def test_lost_turns_come_back(restored):
    assert len(restored.site.public.turns()) == 1


def test_a_revoked_invite_stays_revoked(restored):
    assert restored.site.visitor(restored.revoked).get("/").status_code == 401


def test_a_narrowed_invite_stays_narrow(restored):
    assert not restored.site.visitor(restored.narrowed).sees("career/cv")


def test_a_backup_has_no_visitors_address(restored):
    assert b"127.0.0.1" not in (restored.site.folder / "copy.db").read_bytes()


def test_a_backup_is_not_written_over_a_file(restored):
    assert restored.site.run("backup", "copy.db").returncode == 1


def test_a_file_that_is_no_backup_is_refused(restored):
    assert "not a usable" in restored.site.run("restore", "roles/public.toml").stderr
