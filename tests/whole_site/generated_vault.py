"""A random vault with random roles, in which every word that a role must not read is marked."""

from dataclasses import dataclass, field

MARKER = "zqsecret"
UNLISTED = "zqunlisted"
NOTE_COUNT = 14
FOLDERS = ["", "open/", "open/deep/", "posts/", "output/", "shut/", "Diary/"]
HIDING_KEYS = [
    "draft: true",
    "Private: yes",
    "a: b: c",
    "private:true\nx: y",
    "status: draft",
    "a: b\n---\nText.\n---\ndraft: true",
    "tags: #private",
    "expiryDate: 2001-01-01",
]
KEYS = [*[""] * 7, *HIDING_KEYS, "roles: [guest]", "roles: other", "publish: true", "publish: false", "unlisted: true"]
# The ways to write a private part, each with the role that reads it.
PARTS = [
    ("> [!private]\n> {}\n\n", "nobody"),
    ("> [!private|guest]\n> {}\n\n", "guest"),
    ("> [!private|other]\n> {}\n\n", "other"),
    ("### Closed #private\n\n{}\n\n", "nobody"),
]
BLOCKS = [
    "show: chat",
    "show: timeline",
    "show: actions",
    "show: list\ntag: common",
    "show: list\nfolder: shut",
    f"show: {MARKER}",
    f"show: list\n{MARKER}: 1",
]
FIT = "show: fit\nadvert: |\n  Requirements:\n  - Common harbour\n  - Experience as an engineer\n  - 5+ years of experience"
BEFORE_THE_PART = """---
title: Title {word}
tags: [common, {word}]
aliases: [alias{word}, CV]
date: 2024-01-{day:02}
description: About {word}
salary: {marker}
permalink: p{number}
{key}
---
## Part {word}
Common harbour {word} #tag{word}. %% {marker} [[{marker}]] %% <!-- {marker} -->

Common ground.

{blocks}"""
# Every note is also a CV, and so a source for the timeline.
AFTER_THE_PART = """## Links
[[{others[0]}|link {word}]] [[{others[1]}]] ![[{others[2]}]] [text]({others[3]}.md) ![[file{number}.svg]]
## Experience
### Engineer, Firm{word} Ltd, {start} – {end}
"""
FOR_ANOTHER_INVITE = {
    "their-page.md": f"---\nroles: [its-invite]\n---\nCommon harbour {MARKER}",
    "answers/theirs.md": f"---\ntitle: Common harbour?\ninvite_home: their-page\n---\nCommon harbour {MARKER}",
}


@dataclass
class Rules:
    """A role. Its six rules are written again here, so that the test does not trust the code."""

    name: str
    allow: list
    deny: list

    def denies(self, folder):
        return folder.lower().startswith(tuple(self.deny))

    def shows(self, folder, key):
        if key in HIDING_KEYS or self.denies(folder):
            return False
        if key.startswith("roles"):
            return self.name in key
        if key.startswith("publish"):
            return "true" in key
        return folder.lower().startswith(tuple(self.allow))


@dataclass
class Vault:
    """A vault, as one role should read it."""

    role: str
    rules: dict
    files: dict = field(default_factory=dict)
    readable_files: dict = field(default_factory=dict)  # the same vault, without all that the role may not read
    note_paths: list = field(default_factory=list)
    picture_paths: list = field(default_factory=list)
    listed_paths: list = field(default_factory=list)  # of the notes that the role should find

    def role_files(self):
        files = {}
        for name, rules in self.rules.items():
            allow = [folder + "**" for folder in rules.allow]
            pages = f"pinned = {self.note_paths[:4]}\nhome = {self.note_paths[1]!r}"
            files[f"{name}.toml"] = f"allow = {allow}\ndeny = {rules.deny}\n{pages}"
        return files


def generate(chance, role):
    """Return a random vault for the role `public` or `guest`. Its first note is always public and unlisted."""
    rules = {}
    for name in ("public", "guest"):
        allow = chance.sample(["", "open/", "posts/", "output/", "shut/"], 2)
        deny = chance.sample(["diary/", "open/deep/", "shut/"], 1)
        rules[name] = Rules(name, allow, deny)
    vault = Vault(role, rules)
    add_note(vault, chance, 0, "", "publish: true\nunlisted: true")
    for number in range(1, NOTE_COUNT):
        add_note(vault, chance, number, chance.choice(FOLDERS), chance.choice(KEYS))
    vault.files |= FOR_ANOTHER_INVITE
    return vault


def add_note(vault, chance, number, folder, key):
    """Add a note with a private part, links to five others and two pictures, and hidden files that could pass for it."""
    path = f"{folder}n{number}"
    others = [f"n{other}" for other in chance.sample(range(NOTE_COUNT), 5)]
    part_form, part_reader = chance.choice(PARTS)
    rules = vault.rules[vault.role]
    is_seen = rules.shows(folder, key) or vault.rules["public"].shows(folder, key)
    is_part_seen = is_seen and part_reader == vault.role and not rules.denies(folder)

    if not is_seen:
        word = f"{MARKER}{number}"
    elif "unlisted" in key:
        word = UNLISTED
    else:
        word = f"plain{number}"
        vault.listed_paths.append(path)
    part_word = word if is_part_seen else f"{MARKER}part"

    blocks = blocks_for(number, others)
    before = BEFORE_THE_PART.format(word=word, number=number, day=number + 1, key=key, marker=MARKER, blocks=blocks)
    part = part_form.format(
        f"Common harbour {part_word} #in{part_word} [[{others[4]}|{part_word}]] ![[part{number}.svg]]"
    )
    after = AFTER_THE_PART.format(word=word, number=number, others=others, start=2000 + number, end=2001 + number)
    picture = {f"{folder}file{number}.svg": f"<svg>{word}</svg>"}
    with_the_part = {f"{path}.md": before + part + after, f"{folder}part{number}.svg": f"<svg>{part_word}</svg>"}

    vault.note_paths.append(path)
    vault.picture_paths += picture
    vault.files |= picture | with_the_part
    # A hidden note's own picture of the same name, by a shorter path than some.
    vault.files |= {"h/secret.md": "---\nprivate: true\n---\nx", f"h/file{number}.svg": f"<svg>{MARKER}</svg>"}
    if is_part_seen:
        vault.readable_files |= picture | with_the_part
        return
    # An interview's copy of a sentence, which would be public but for where it came from.
    vault.files[f"copy{number}.md"] = f"---\npublish: true\ncopied_from: {path}\n---\n{part_word}"
    if is_seen:
        vault.readable_files |= picture | {f"{path}.md": before + after}


def blocks_for(number, others):
    """Return `askme` blocks of every kind. A fit is slow, so only the first note has one."""
    blocks = [*BLOCKS, f"show: cards\nnotes: {others}", f"show: quote\nnote: {others[0]}\ntext: Common ground."]
    if number == 0:
        blocks.append(FIT)
    return "".join(f"```askme\n{block}\n```\n\n" for block in blocks)
