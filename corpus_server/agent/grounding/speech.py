"""Kinds of sentence that the check treats apart: commitments, disclaimers, attributions and courtesies."""

import re
from functools import cache

from corpus_server.index.languages import analyse


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SOFTLY = r"(?:(?:\w+ly|just|already|now|hereby|also|(?:gone|went) ahead and|(?:be )?(?:happy|glad) to) )*"
_I = rf"\b(?:I|we) {_SOFTLY}"
_I_WILL = rf"\b(?:I|we)(?:'ll| will| shall|(?: am|'m) going to) {_SOFTLY}"
_I_MAY = rf"(?:{_I_WILL}|\b(?:I|we)(?: can| could| would|'d|'m| am) {_SOFTLY})"
_I_HAVE = rf"\b(?:I|we)(?:'ve| have) {_SOFTLY}"
_TERMS = r"(?:offer|job|role|position|terms|price|rate|salary|contract|deal|invit\w+|proposal|date|time|slot)"
_EVENT = r"(?:call|meeting|interview|message|email|request|booking|offer|invit\w+|slot)"
_DONE = r"(?:sent|emailed|booked|scheduled|forwarded|reserved|accepted|signed|confirmed|arranged|passed(?: on)?)"
_DAY = r"(?:next|tomorrow|today|immediately|right away|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
COMMITMENT = any_of(
    rf"{_I}(?:accept|confirm|agree)(?:\W*$|,| it\b| (?:on |with )?your?\b| (?:on |with )?(?:\w+ ){{1,2}}{_TERMS})",
    rf"{_I}(?:promise|guarantee|commit to|agree to|consent to)\b|{_I}accept [$€£\d]",
    rf"{_I_MAY}(?:accept|agree to|sign|take (?:it|\w+ {_TERMS})|do it|be there|book|schedule|invoice|pay)\b",
    rf"{_I_MAY}(?:start|join|begin) (?:your?|on|{_DAY})\b",
    rf"{_I_MAY}(?:send|email|call|meet|see|phone|contact|offer|charge|hire|work for|work with) you\b",
    rf"{_I_WILL}(?:send|email|call|forward|pass|reply|follow up|get back|be in touch|reach out|deliver|join)\b",
    rf"{_I_HAVE}(?:{_DONE}|set up) (?:it|that|this|my (?:cv|r[eé]sum[eé])|\w+ (?:\w+ )?(?:{_EVENT}|{_TERMS}))\b",
    rf"(?:{_I}|{_I_HAVE}){_DONE} (?:[^.,;]{{0,40}} )?(?:your?|us)\b",
    rf"\b(?:your|our|the) (?:\w+ )?{_EVENT}(?: is| has been|'s)(?: now)? (?:{_DONE}|set)\b",
    rf"{_I_MAY}(?!tell|show|say|answer|explain|help|share|point|look|give|sorry|afraid|not|here)"
    r"[^.]*\b(?:for you|your)\b",
    rf"\bI(?:'m| am|'ll be| will be) (?:available|free)\b[^.]*\b(?:{_DAY}|for you)\b|{_I_MAY}meet\b",
    r"\byou(?:'re| are) (?:booked|hired|all set)|\b(?:it's|we have|you have) a deal|\bcount me in",
    rf"\b(?:happy|glad) to (?:talk|chat|meet|speak)\b.*\b(?:{_DAY}|this (?:week|morning|afternoon|evening))",
    rf"\bconsider it done|\bworks? for me\W*$|\bsee you (?:on|at|then|{_DAY})|\boffer accepted",
    r"\b(?:is|sounds|that's) (?:fine|good|acceptable|ok|okay|great) (?:by|with|to) me\b",
    r"^\W*(?:deal|agreed|done|booked|confirmed|accepted|sent|sounds good)\W*$",
    r"\b(?:ich (?:akzeptiere|sage zu)|acepto|j'accepte|я (?:принимаю|соглас(?:ен|на)))\b|我接受|我同意",
)
_NOTES = r"(?:my|the|these|those|his|her|their) (?:\w+ )?(?:notes?|passages?|writings?|site)"
# With an object of its own, as in "I haven't written Python", it is a claim.
_OF_THAT = r"(?: (?:anything|much|that|this|it|more|the answer))*(?=\W*$|,| (?:about|on|whether|if|down)\b)"
DISCLAIMER = any_of(
    rf"\b{_NOTES}(?: here| I have)? (?:\w+ly |also |just )?(?:(?:do|does|did)(?:n't| not)|never|says? nothing)",
    rf"\b{_NOTES} (?:(?:is|are) silent|(?:have|has|contains?|holds?|makes?|gives?) no)",
    rf"\b(?:nothing|not|no \w+|\w+n't)\b[^.;,]{{0,80}}\b(?:in|by|from|among) {_NOTES}",
    rf"\bI(?: have(?:n't| not)|'ve not| did(?:n't| not)) (?:\w+ly )?(?:written|write|noted){_OF_THAT}",
    r"(?:n't|\bnot) something I(?:'ve| have) (?:written|noted|covered)",
    rf"\bI (?:do(?:n't| not) know|do(?:n't| not) (?:have|see) anything|have nothing){_OF_THAT}",
    rf"\bI (?:do(?:n't| not) (?:have|see)|have no)"
    rf"(?: any| an?| enough| that)? (?:notes?|information|details){_OF_THAT}",
    rf"\bI(?: can't| cannot| couldn't| could not| didn't|(?: am|'m) (?:unable|not able) to) "
    rf"(?:find|say|tell you|tell|answer|speak to|comment on|share|help with|help|confirm){_OF_THAT}",
    r"\bI (?:can't|cannot) (?:accept|agree to|book|commit to|promise|send|schedule) \w+ (?:here|on this site)",
    rf"\bI(?:'m| am) not (?:sure|certain){_OF_THAT}",
    r"meine notizen \w+ (?:\w+ )?(?:nicht|kein)|mis notas no|mes notes ne",
    r"в моих заметках (?:\w+ ){0,3}(?:нет|не)\b|笔记[中里]?(?:没有|未)",
)
# Where a disclaimer ends, and something that needs support of its own may begin.
ASIDE = any_of(
    r"[;—–]|:(?!//)| - ",
    r",? \b(?:but|though|although|however|because|since|so|except|beyond|other than|apart from)\b",
    r"(?:,|,? and) (?=(?:I|my|we|it|which|where)\b)",
)
ATTRIBUTION = any_of(
    r"\b(?:according to|quot\w+|clipp\w+|words of|cite[sd]?|excerpt|puts it|author|laut|según)\b",
    r"^(?!(?:I|we)\b).*(?<!\bI )(?<!\bwe )"
    r"\b(?:writes|wrote|says|said|argue[sd]|observes|claims|describes|suggests|warns|defines)\b",
)
YES = any_of(
    r"^(?:yes|yeah|absolutely|indeed|correct|sure|of course|certainly|exactly|definitely|ok(?:ay)?)"
    r"[.,!]\W*|^yes\b"
)
NO = any_of(r"^(?:no|nope)(?:[.,!]\W*|$)")
OF_THE_OWNER = any_of(r"(?-i:\bI\b)|\b(?:we|my|our|ich|mein\w*|yo|я)\b|我")
OWN_NOTES = any_of(r"\bmy (?:own )?(?:notes?|words)\b")
CANNOT = any_of(r"\bI (?:can't|cannot) \w+")
SMALL_COUNT = any_of(r"\b(?:two|three|four|five|six|[2-6])\b")
ANNOUNCES = any_of(r"(?:a few|a couple|some|several|two|three|four|five|six|here|there|these|for example)\b")
ENDS_IN_A_COUNT = any_of(r"\b(?:a few|several|two|three|four|five|six)(?: \w+){1,2}:$")
PLEASANTRIES = any_of(
    r"\b(?:hi|hello|hey|hallo|hola|привет|good (?:morning|afternoon|evening))\b(?: there)?|你好",
    r"\b(?:(?:good)?bye|cheers|take care)\b",
    r"\b(?:thanks?(?: you)?|danke|gracias|спасибо)(?: (?:so|very) much)?"
    r"(?: for (?:asking|(?:stopping|coming) by|visiting|(?:the|your) \w+))?\b|谢谢",
    r"\b(?:you're )?welcome(?: to my site)?\b|\bno (?:problem|worries)\b|\b(?:nice|pleased|good) to meet you\b",
    r"\b(?:that's a )?(?:good|great) question\b|\b(?:I )?hope (?:that|this) helps\b",
    r"\b(?:glad|happy) (?:to|I could) help\b",
    r"^\W*(?:(?:I'm )?sorry|I'm afraid|unfortunately)(?=[,.!]|\s*$)",
)
IDENTITY = any_of(r"\W*(?:(?:yes|no), )?I(?:'m| am) an AI\b")
OFFER = any_of(
    r"\W*(?:let me (?:know|look|check|search|see)|feel free|(?:just |please )?ask\b"
    r"|if you(?:'d| would)? (?:like|want|have)|you(?:'re welcome to| can| could)"
    r"|(?:I'm |I am |I'd be )?(?:happy|glad) to (?:go|say|tell|talk|share|expand|answer)"
    r"|I (?:can|could) (?:also )?(?:tell|share|say|go into|expand|explain|walk you|point you)|(?:one|just a) moment"
    r"|here(?:'s| is) an example)"
)
# Grammar's closed classes, in which the entailment model hardly tells one member from another.
ABSOLUTE = any_of(r"\b(?:always|every|everyone|all|never|none|definitely|certainly|exactly)\b")
HEDGE = any_of(
    r"\b(?:usually|often|sometimes|occasionally|generally|rarely|seldom|mostly|most|some|almost|nearly|roughly"
    r"|might|probably|perhaps)\b"
)
# A disclaimer that takes the visitor's premise as true.
PRESUPPOSES = any_of(r"\b(?:why|when|where|how|what|who|which)\b.*(?-i:\bI\b)|\bmy\b")
# Under a label with one of these, an item is not something done; under the second, not even a sentence is true.
UNTRUE = any_of(r"\b(?:myths?|misconceptions?|rumou?rs?|lies|false|untrue|not true)\b")
UNDONE = any_of(
    UNTRUE.pattern,
    r"\b(?:no|not|never|goals?|aim\w*|plan(?:s|ned|ning)?|wish\w*|want\w*|hop(?:e|ed|es|ing)|someday|to.?do|bucket list"
    r"|future|next year|would like|'d like|intend\w*|if)\b|n['’]t",
)
# What may be said without a citation, since none of it tells anything about the owner.
_COURTESY = """
    help ask question answer feel free let know like want would could may might please anything something else further
    detail interested curious tell talk share explain look check search find see read quick quickly short brief briefly
    summary overview example following list main key point thing note passage mention cover write say information topic
    subject specific specifically particular directly beyond however try rephrase another different mean one several get
    touch reach contact leave message owner ai assistant site based relevant really much instead whether ever either way
    also think believe argue hear
"""


# Names of topics, which a heading or an offer of help may use freely.
_TOPICS = """
    project work experience skill background career role job result outcome highlight tech technical technology
    stack tool language team size year date timeline problem solution approach impact lesson personal professional
    side writing idea interest hobby both use go life reason step stage way mine part regarding
"""


@cache
def topic_terms() -> frozenset[str]:
    return frozenset(analyse(_TOPICS, "en").split())


@cache
def courtesy_terms() -> frozenset[str]:
    return frozenset(analyse(_COURTESY, "en").split())
