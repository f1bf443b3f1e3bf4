"""The proxies' configurations, and what a server and a container rely on."""

import asyncio
import mimetypes
import os
import re
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager

import httpx
import pytest
from harness import ROOT, Site, eventually, signed_in, write
from scripted_model import Reply

from corpus_server.configuration import load_settings
from corpus_server.corpus.rendering.render import render_note
from corpus_server.index.meili.client import index_name
from corpus_server.index.meili.process import MeiliProcess, find_binary

BUILT = "I built Lantern in 2019 {catalogue search I built}. "


@contextmanager
def nginx(folder, port, upstream):
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout privkey.pem -out fullchain.pem"
    subprocess.run(certificate.split(), cwd=folder, check=True, capture_output=True)
    server = (ROOT / "deploy/nginx.conf").read_text().partition("# HTTPS")[2].partition("\n")[2]
    server = re.sub(r"listen \[::\].*", "", server).replace("listen 443", f"listen 127.0.0.1:{port}")
    server = server.replace("/etc/letsencrypt/live/ask.example.com", str(folder)).replace(":8000", f":{upstream}")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    write(folder, {"nginx.conf": f"daemon off; master_process off; pid pid; events {{}} http {{ {scratch} {server} }}"})
    with running(
        folder, [shutil.which("nginx") or "/usr/sbin/nginx", "-p", folder, "-e", "stderr", "-c", "nginx.conf"]
    ):
        eventually((folder / "pid").exists)
        yield folder / "fullchain.pem"


@contextmanager
def caddy(folder, port, upstream):
    """For localhost it issues the certificate by its own authority."""
    contained = "{\nadmin off\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\n"
    write(folder, {"Caddyfile": (ROOT / "deploy/Caddyfile").read_text().replace("{\n", contained, 1)})
    places = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    with running(folder, ["caddy", "run"], DOMAIN=f"localhost:{port}", UPSTREAM=f"127.0.0.1:{upstream}", **places):
        eventually(lambda: "certificate obtained" in (folder / "proxy.log").read_text())
        yield folder / "caddy/pki/authorities/local/root.crt"


@contextmanager
def running(folder, command, **variables):
    with (
        (folder / "proxy.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=os.environ | variables, stderr=log) as process,
    ):
        try:
            yield
        finally:
            process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module", params=[nginx, caddy])
def proxied(request, tmp_path_factory, model):
    """A site whose `public` comes through the proxy."""
    port = free_port()
    site = Site(tmp_path_factory.mktemp("site"))
    site.public_url = f"https://localhost:{port}"
    with (
        site.serving(**model.environment(), PUBLIC_URL=site.public_url, TRUSTED_PROXIES="127.0.0.1"),
        request.param(tmp_path_factory.mktemp("proxy"), port, site.port),
    ):
        site.public.base_url = site.public_url
        yield site


def test_behind_a_proxy_the_site_knows_its_address(proxied):
    made = proxied.public.post("/api/conversations", headers={"Origin": proxied.public_url})
    assert "Secure" in made.headers["set-cookie"]
    assert f"<loc>{proxied.public_url}/wiki/about</loc>" in proxied.public.get("/sitemap.xml").text
    assert "proxy at" not in proxied.log


def test_a_proxy_does_not_buffer_a_stream(proxied, model):
    hold = threading.Event()
    model.script(Reply(BUILT * 2, hold=hold))
    with proxied.public.asking("When did you build Lantern?") as stream:
        assert "text" in (event.name for event in stream)
        assert proxied.sql("SELECT id FROM turns") == []
        hold.set()


@pytest.mark.parametrize("proxy", [nginx, caddy])
def test_a_proxy_logs_no_link_even_while_the_site_is_down(tmp_path, proxy):
    port = free_port()
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        with proxy(tmp_path, port, unlistening.getsockname()[1]) as authority:
            checked = ssl.create_default_context(cafile=authority)
            assert (
                httpx.get(f"https://localhost:{port}/i/the-token", verify=checked, trust_env=False).status_code == 502
            )
    assert "the-token" not in (tmp_path / "proxy.log").read_text()


def test_an_untrusted_proxy_is_noticed_once(tmp_path):
    with Site(tmp_path).serving(TRUSTED_PROXIES="127.0.0.2") as site:
        for _ in range(2):
            site.public.get("/", headers={"X-Forwarded-For": "203.0.113.7"})
        assert site.log.count("a proxy at 127.0.0.1, so all visitors share") == 1
        assert "add it to trusted_proxies" in signed_in(site).get("/admin").text


def test_a_setting_lets_the_owner_sign_in_from_the_log(tmp_path):
    with Site(tmp_path).serving(LOG_SIGN_IN="true") as site:
        for _ in range(2):
            site.public.post("/admin/login/log")
        links = re.findall(r"http\S+/admin/login\S+", site.log)
        assert [site.visitor().get(link).status_code for link in links] == [303, 303]


def test_without_that_setting_no_visitor_puts_a_link_in_the_log(tmp_path):
    with Site(tmp_path).serving() as site:
        assert site.public.post("/admin/login/log").status_code == 404
        assert "token=" not in site.log
        assert "Repository" not in signed_in(site).get("/admin").text


def test_the_environment_comes_before_secrets_env(tmp_path):
    site = Site(tmp_path, {"a.md": "Text."})
    secrets = '\ufeffASKME_WEBHOOK_SECRET="a $ecret"\r\nASKME_PUBLIC_URL=https://file.example\r\n'
    write(tmp_path, {"askme.toml": 'webhook_url = "http://127.0.0.1:1"', "secrets.env": secrets})
    assert site.run("login").stdout.startswith("https://file.example/admin/login")
    assert site.run("login", PUBLIC_URL="https://set.example").stdout.startswith("https://set.example")


def test_a_nested_table_can_be_given_in_a_variable(tmp_path):
    given = {"ASKME_POLICY": '{ public = { call = "deny" } }', "ASKME_NOTES_GIT": "git@host:vault.git"}
    assert load_settings({}, given, tmp_path).policy == {"public": {"call": "deny"}}


def test_a_site_and_its_vault_can_be_moved_together(tmp_path):
    old = Site(tmp_path / "old", {"a.md": "Text."})
    old.run("init", "site", "--notes", old.notes)
    old.folder.rename(tmp_path / "new")
    assert "sees 0 of 1" in Site(tmp_path / "other", {}).run("check", "--site", tmp_path / "new/site").stdout


def test_audio_plays_whatever_types_the_system_knows(public_of, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_: (None, None))
    sounds = dict.fromkeys(["a.m4a", "b.ogg", "c.flac", "d.MP3"], b"\0")
    notes = public_of({"n.md": " ".join(f"![[{name}]]" for name in sounds), **sounds})
    assert render_note(notes.get("n"), notes).count("<audio") == len(sounds)


@pytest.fixture
def meili(tmp_path):
    """A client with the master key of a Meilisearch that runs apart from any site."""
    server = MeiliProcess(find_binary(), tmp_path)
    with asyncio.Runner() as runner:
        runner.run(server.start())
        try:
            with httpx.Client(base_url=server.url, headers={"Authorization": f"Bearer {server.key}"}) as client:
                eventually(lambda: not socket_refuses(client.base_url.port))
                yield client
        finally:
            runner.run(server.stop())


def search_through(meili, site, data):
    """Start the site on this data folder, with a key for askme's indexes alone, and check that it searches."""
    scope = {"actions": ["search", "documents.*", "indexes.*", "settings.*", "tasks.get"], "indexes": ["askme-*"]}
    key = meili.post("/keys", json=scope | {"expiresAt": None}).json()["key"]
    with site.serving(SEARCH="meilisearch", MEILI_URL=str(meili.base_url).rstrip("/"), MEILI_KEY=key, DATA=data):
        assert site.public.get("/healthz").json()["search"] == "meilisearch"
        assert site.public.found("bees") == ["a"]


def test_an_index_under_the_earlier_name_is_not_left_behind(tmp_path, meili):
    site = Site(tmp_path / "site", {"a.md": "I keep bees."})
    meili.post("/indexes", json={"uid": index_name(f"{socket.gethostname()}:{site.data.resolve()}")})
    search_through(meili, site, site.data)
    assert meili.get("/indexes").json()["total"] == 1


def test_a_moved_volume_keeps_its_index(tmp_path, meili):
    site = Site(tmp_path / "site", {"a.md": "I keep bees."})
    search_through(meili, site, site.data)
    tasks_before = meili.get("/tasks").json()["total"]
    search_through(meili, site, shutil.copytree(site.data, tmp_path / "volume"))
    assert meili.get("/tasks").json()["total"] == tasks_before


def socket_refuses(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port))
