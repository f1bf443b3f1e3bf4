"""Greetings, thanks, and questions about the site as a whole."""

import re
from typing import Literal

from corpus_server.access.scope import Scope
from corpus_server.agent import opening
from corpus_server.agent.markers import as_text
from corpus_server.agent.quoting.answer import quoted
from corpus_server.agent.quoting.selection import choose
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Source
from corpus_server.tools.results import MapResult
from retrieval_mcp.tools import Map

Kind = Literal["greeting", "thanks", "farewell", "who", "machine", "topics"]
_HELLO = r"(?:hi+|hello|hey+|hiya|howdy|good (?:morning|afternoon|evening|day)|hallo|hej|hola|привет|你好)"
_PLEASED = r"(?:ok|okay|great|cool|nice|perfect|awesome|got it|many)"
_PHRASES: dict[Kind, tuple[str, ...]] = {
    "thanks": (
        rf"(?:{_PLEASED} )*(?:thanks?|thank you|thx|cheers|{_PLEASED})(?: (?:so|very) much| a lot| again)?"
        r"(?: for (?:that|this|(?:the|your) \w+)| (?:that|this|thats)(?: \w+){0,2} (?:help\w+|useful|great))?",
        r"danke|vielen dank|gracias|merci|спасибо|谢谢",
    ),
    "farewell": (r"(?:(?:ok|thanks) )*(?:bye|goodbye|see you|good night)",),
    "who": (
        r"who (?:are|r) (?:you|u)|who is this|what(?: is|s) your name|what do you do(?: for (?:a living|work))?",
        r"tell me (?:a (?:bit|little) |something |more )?about (?:you|yourself)|introduce yourself",
        r"wer bist du|quién eres|кто ты|кто вы|你是谁",
    ),
    "machine": (
        r"(?:are you|is this|am i \w+ing (?:to|with)) (?:an? )?(?:real )?(?:ai|\w*bot|human|person|real)",
        r"what are you|how does this work",
    ),
    "topics": (
        r"what (?:(?:topics|things|subjects|kinds? of \w+) )?do you (?:\w+ly )?(?:write|blog|know|talk) about",
        r"what (?:topics|subjects) do (?:you|your notes) cover|what (?:can|should) i ask(?: you)?(?: about)?",
        r"what(?: is|s| are) (?:this site|these notes|your notes|your site) about|what can you (?:do|tell me)",
        r"what(?: is|s) (?:here|on this site|in your notes)|help",
        r"worüber schreibst du|sobre qué escribes|о ч[её]м ты пишешь|你写什么",
    ),
    "greeting": (rf"{_HELLO}(?: \w+)?|how are you(?: doing| today)?|hows it going|whats up",),
}
_PATTERNS = {
    kind: re.compile(rf"(?:{_HELLO} (?:there )?)?(?:(?:can|could) you |please )*(?:{'|'.join(phrases)})(?: please)?")
    for kind, phrases in _PHRASES.items()
}
_REPLIES = {
    "greeting": "Hello. Ask me anything, and I'll answer from my notes.",
    "thanks": "You're welcome. Ask me more if you like.",
    "farewell": "Goodbye, and thanks for visiting.",
    "machine": "This is software, not the owner in person. It answers from the owner's notes.",
}


def kind_of(question: str) -> Kind | None:
    plain = " ".join(re.findall(r"\w+", re.sub("['’]", "", question[:200].lower())))
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(plain)), None)


async def reply(kind: Kind, tools: Toolbox, scope: Scope) -> Answer:
    if kind in _REPLIES:
        return Answer(_REPLIES[kind])
    if kind == "who":
        for note in filter(None, [*scope.pinned, *scope.collection.named("about"), scope.home]):
            own = [excerpt for excerpt in await opening.read(tools, note.path) if not excerpt.speaker]
            prose = [excerpt for excerpt in own if any(line.kind == "text" for line in excerpt.lines)]
            if chosen := choose(prose[:1], [], room=550):
                return quoted(chosen)
    return _topics(await tools.call(Map(budget=24), MapResult))


def _topics(outline: MapResult) -> Answer:
    if not outline.total:
        return Answer("There are no notes here yet.", confidence=0.0, abstained=True)
    parts = [f"There {'is one note' if outline.total == 1 else f'are {outline.total} notes'} here."]
    if top := sorted((f for f in outline.folders if "/" not in f.path), key=lambda folder: -folder.notes)[:6]:
        parts.append("They are filed under " + ", ".join(f"{as_text(f.path)} ({f.notes})" for f in top) + ".")
    if outline.tags:
        parts.append("My commonest tags are " + ", ".join(map(as_text, list(outline.tags)[:6])) + ".")
    central = outline.notes[:6]
    parts.append("The ones I link to most are " + ", ".join(f"*{as_text(note.title)}*" for note in central) + ".")
    return Answer(" ".join(parts), nearest=tuple(Source(note.path, note.title, note.url) for note in central))
