"""Start-up and page speed, each beside its baseline. Needs wrk.

python benchmarks/serving.py SET [sqlite|meilisearch]
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
from common import free_port, listening, open_to_all, report, serving
from markdown_it import MarkdownIt

BARE_ROUTE = """
import sys, pathlib, litestar, uvicorn
page = pathlib.Path(sys.argv[1]).read_bytes()

@litestar.get("/", media_type="text/html")
async def route() -> bytes:
    return page

uvicorn.run(litestar.Litestar([route]), port=int(sys.argv[2]), access_log=False)
"""

TARGETS = {"sqlite": "3x", "meilisearch": "4x"}  # for a first start


def seconds_to_start(settings):
    start = time.perf_counter()
    with serving(settings):
        return time.perf_counter() - start


def requests_a_second(url):
    output = subprocess.check_output(["wrk", "-t1", "-c16", "-d4s", url], text=True)
    assert "Non-2xx" not in output
    return float(re.search(r"Requests/sec:\s+([\d.]+)", output)[1])


def live_edits(notes: Path, copy: Path, engine):
    """Print the seconds until an edit of one note, and of a thousand, shows in a tool's result."""
    shutil.copytree(notes, copy)
    with (
        open_to_all(copy, search=engine, local_models=False) as settings,
        serving(settings) as (url, _),
        httpx.Client() as client,
    ):
        for count in (1, 1000):
            files = sorted(copy.rglob("*.md"))[:count]
            expected = max(len(files) - 1, 1)  # one may be a draft
            start = time.perf_counter()
            for file in files:
                file.write_text(f"{file.read_text()}\n\nEdit{count}x\n")
            for _ in range(600):
                found = client.post(f"{url}/api/tools/corpus_grep", json={"pattern": f"Edit{count}x"}).json()
                if found["total"] >= expected:
                    break
                time.sleep(0.1)
            print(
                f"an edit of {len(files)} notes shows after {time.perf_counter() - start:.1f} s (target 2)", flush=True
            )


def main(folder: Path, engine="sqlite"):
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "empty").mkdir()
        with open_to_all(Path(scratch) / "empty", search=engine, local_models=False) as settings:
            empty = min(seconds_to_start(settings) for _ in range(3))
        start = time.perf_counter()
        parser = MarkdownIt()
        for file in (folder / "notes").rglob("*.md"):
            parser.parse(file.read_text())
        parse = time.perf_counter() - start
        with open_to_all(folder / "notes", search=engine, local_models=False) as settings:
            report("first start, less an empty site's", seconds_to_start(settings) - empty, parse, "s", TARGETS[engine])
            report("restart", min(seconds_to_start(settings) for _ in range(3)), empty, "s", "2x")
            with serving(settings) as (url, _):
                page = url + httpx.post(f"{url}/api/tools/corpus_map", json={}).json()["notes"][0]["url"]
                (Path(scratch) / "page").write_bytes(httpx.get(page).content)
                ours = requests_a_second(page)
        live_edits(folder / "notes", Path(scratch) / "copy", engine)
        port = free_port()
        with listening([sys.executable, "-c", BARE_ROUTE, f"{scratch}/page", str(port)], port, "/"):
            report("warm note page", ours, requests_a_second(f"http://127.0.0.1:{port}/"), "a second", "at least 0.33x")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
