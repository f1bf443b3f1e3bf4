"""How many jobs of some CVs are read right in employer, title and years.

    python benchmarks/cvs.py FOLDER [--show]

Beside each PDF, Word or Markdown file, or each folder of a site with a CV as data, lies NAME.json:
{"jobs": [{"employer", "title", "start", "end"}]}, where `end` is null for a job that goes on.
A name is right if it is the label, or one of the two is the other with a team, a place or the like added.
"""

import argparse
import json
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from common import open_to_all

from corpus_server import state
from corpus_server.access.scope import OWNER
from corpus_server.console.writing.drafts import write_drafts
from corpus_server.importing.isolation import read_file
from corpus_server.library.library import Library
from corpus_server.profile.confirmed import plain_words
from corpus_server.profile.profile import Profile, entries_in


def jobs_in(source):
    """Return the jobs that askme reads in a file, or in the CV data of a site's folder."""
    with tempfile.TemporaryDirectory() as scratch:
        notes = source if source.is_dir() else Path(scratch)
        if source.suffix == ".md":
            shutil.copy(source, notes / "cv.md")
        with open_to_all(notes) as settings, closing(state.connect(settings)) as database:
            library = Library(settings, Path(settings.data, "index.db"), database)
            if source.is_file() and source.suffix != ".md":
                write_drafts(library, source.name, read_file(source.name, source.read_bytes()))
            library.refresh()
            entries = []
            for note in library.scope(OWNER).collection.notes.values():
                if note.meta.structured or source.is_file():
                    entries += entries_in(note, ())
            return Profile("", tuple(entries), (), (), ()).jobs


def is_alike(read, label):
    read = plain_words(read)
    label = plain_words(label)
    if not read.strip() or not label.strip():
        return read == label
    return read in label or label in read


def is_right(job, label):
    years = (job.period.start.year, job.period.end and job.period.end.year)
    has_names = is_alike(job.title, label["title"]) and is_alike(job.employer, label["employer"])
    return has_names and years == (label["start"], label["end"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print what was missed, and what was read in its place")
    arguments = parser.parse_args()
    right = 0
    labelled = 0
    read = 0
    for source in sorted(path for path in arguments.folder.iterdir() if path.suffix != ".json"):
        labels = json.loads(source.with_suffix(".json").read_text())["jobs"]
        jobs = jobs_in(source)
        missed = [label for label in labels if not any(is_right(job, label) for job in jobs)]
        print(f"{source.name}: {len(labels) - len(missed)} of {len(labels)}, with {len(jobs)} read", flush=True)
        if arguments.show:
            for label in missed:
                print("   missed:", *label.values(), sep=" | ")
            for job in jobs:
                if not any(is_right(job, label) for label in labels):
                    print("   read:  ", job.employer, job.title, job.period, sep=" | ")
        right += len(labels) - len(missed)
        labelled += len(labels)
        read += len(jobs)
    print(f"{right} of {labelled} jobs right, {100 * right / labelled:.1f}%; {read} were read")


if __name__ == "__main__":
    main()
