"""Reads the examples. Each file is one invented person's site, with the questions that its sentences answer."""

from pathlib import Path

from msgspec import Struct

from corpus_server.corpus.page_kind import kind_label

EXAMPLES = Path(__file__).with_name("examples")
HELD_OUT_ONE_IN = 8


class Section(Struct, frozen=True):
    kind: str
    year: str
    labels: str  # the page's title and the headings, each with its full stop

    @property
    def page(self):
        return self.labels.partition(". ")[0].rstrip(".")


class Sentence(Struct, frozen=True):
    section: Section
    words: str
    is_quoted: bool

    @property
    def wording(self):
        """Return the text as the server gives it to the models."""
        kind = kind_label(self.section.kind, self.section.year, is_quoted=self.is_quoted)
        return f"{kind} {self.section.labels} {self.words}"


class Question(Struct):
    text: str
    page: str  # the one that is being read, if the question makes sense only there
    answers: list[int] = []  # places among the person's sentences


class Person(Struct):
    name: str
    sentences: list[Sentence] = []
    questions: list[Question] = []

    def candidates(self, question):
        """Return the places of the sentences among which a question is to be answered."""
        places = range(len(self.sentences))
        return [place for place in places if question.page in ("", self.sentences[place].section.page)]


def read_person(file):
    person = Person(file.stem)
    questions = {}
    section = Section("note", "", "")

    def question_for(written):
        page = section.page if written.startswith("~") else ""
        text = written.lstrip("~ ")
        return questions.setdefault((text.lower(), page), Question(text, page))

    for line in file.read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            kind_and_year, labels = line.removeprefix("# ").split(" | ", 1)
            kind, _, year = kind_and_year.partition(" ")
            section = Section(kind, year, labels)
        elif line.startswith(("? ", "?~")):
            question_for(line.removeprefix("?").strip())
        elif line.strip():
            words, _, asked = line.partition(" || ")
            for written in filter(None, asked.split(" | ")):
                question_for(written.strip()).answers.append(len(person.sentences))
            person.sentences.append(Sentence(section, words.removeprefix("> "), words.startswith("> ")))
    person.questions = list(questions.values())
    return person


def read_people():
    """Return those to train on, and those that are held out to measure the models and to fit the weights."""
    people = [read_person(file) for file in sorted(EXAMPLES.glob("*.txt"))]
    held_out = people[HELD_OUT_ONE_IN - 1 :: HELD_OUT_ONE_IN]
    return [person for person in people if person not in held_out], held_out
