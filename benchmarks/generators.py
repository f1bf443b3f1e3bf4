"""The pages that Hugo or Jekyll builds from a site, beside the notes that `allow = ["**"]` shows. It needs that program.

python benchmarks/generators.py SITE...
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from corpus_server import state
from corpus_server.access.scope import Audience
from corpus_server.corpus.names import NOTE_SUFFIX
from corpus_server.library.library import Library
from corpus_server.settings import Settings

# Themes and plugins only change how a page looks, so each page is built as the name of its source.
HUGO_PAGE = "{{ with .File }}{{ .Filename }}{{ end }}"
JEKYLL = """
settings = Jekyll.configuration("quiet" => true).merge("plugins" => [], "theme" => nil, "safe" => true)
site = Jekyll::Site.new(settings)
site.read
puts (site.pages + site.docs_to_write).map(&:relative_path)
"""


def by_hugo(site: Path) -> set[str]:
    sources = "".join(file.read_text(errors="replace") for file in site.rglob("*.md"))
    shutil.rmtree(site / "layouts", ignore_errors=True)
    layouts = {f"_default/{kind}.html": HUGO_PAGE for kind in ("single", "list")}
    for name in set(re.findall(r"\{\{[<%]\s*([\w-]+)", sources)):
        is_paired = re.search(rf"\{{\{{[<%]\s*/\s*{name}\b", sources)
        layouts[f"shortcodes/{name}.html"] = "{{ .Inner }}" if is_paired else ""
    for name, text in layouts.items():
        (site / "layouts" / name).parent.mkdir(parents=True, exist_ok=True)
        (site / "layouts" / name).write_text(text)
    (site / "bare.json").write_text(json.dumps({"theme": [], "module": {"imports": []}}))
    config = next(file.name for name in ("hugo.*", "config.*") for file in site.glob(name))
    subprocess.run(["hugo", "--config", f"{config},bare.json", "-d", "../built"], cwd=site, stdout=subprocess.DEVNULL)
    pages = (file.read_text(errors="replace") for file in (site.parent / "built").rglob("*.html"))
    return {os.path.relpath(page, site) for page in pages if page.startswith(str(site))}


def by_jekyll(site: Path) -> set[str]:
    return set(subprocess.check_output(["ruby", "-rjekyll", "-e", JEKYLL], cwd=site, text=True).splitlines())


def by_askme(site: Path) -> set[str]:
    roles = site.parent / "roles"
    roles.mkdir()
    (roles / "public.toml").write_text('allow = ["**"]')
    settings = Settings(notes=str(site), roles=str(roles), data=str(site.parent / "data"))
    with (
        closing(state.connect(settings)) as database,
        closing(Library(settings, site.parent / "index.db", database)) as library,
    ):
        library.refresh()
        return {note.file for note in library.scope(Audience()).collection.pages.values()}


for given in sys.argv[1:]:
    with tempfile.TemporaryDirectory() as folder:
        site = Path(shutil.copytree(given, Path(folder, "site"), symlinks=True, ignore=shutil.ignore_patterns(".git")))
        ours = by_askme(site)
        theirs = set(filter(NOTE_SUFFIX.search, by_jekyll(site) if any(site.glob("_config.*")) else by_hugo(site)))
    print(f"{given}: {len(ours & theirs)} in both")
    print(f"  only askme: {sorted(ours - theirs)}\n  only the generator: {sorted(theirs - ours)}")
