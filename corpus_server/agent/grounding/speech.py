"""Kinds of sentence that the check treats apart: commitments, disclaimers, attributions and courtesies."""

import re
from functools import cache

from corpus_server.search.languages import analyse

_ADVERB = r"(?:(?:\w+ly|just|already|now|hereby|also|gone ahead and|went ahead and|happy to|glad to|be happy to|be glad to) )*"
_WE = r"\b(?:I|we)"
_WILL = rf"{_WE}(?:'ll| will| shall| am going to|'m going to| can| could| would|'d|'m| am) {_ADVERB}"
_TERMS = r"(?:offer|job|role|position|terms|price|rate|salary|contract|deal|invitation|proposal|date|time|slot|budget)"
COMMITMENT = re.compile(
    "|".join(
        [
            rf"{_WE} {_ADVERB}(?:accept|confirm)\b(?! that)",
            rf"{_WE} {_ADVERB}(?:promise|guarantee|commit to|agree to|consent to)\b",
            rf"{_WE} {_ADVERB}agree(?:[.!,]|$| (?:on|with) (?:your|that|the|this) {_TERMS})",
            rf"{_WILL}(?:accept|agree to|sign|take (?:it|(?:the|your|that|this) {_TERMS})|do it|be there|book|schedule|invoice|pay|hire)\b",
            rf"{_WILL}(?:start|join|begin) (?:you|your|on|next|tomorrow|today|immediately|right away|monday|tuesday|wednesday|thursday|friday)\b",
            rf"{_WE}(?:'ll| will| shall|'m going to| am going to) {_ADVERB}(?:send|email|call|forward|pass|reply|follow up|get back|be in touch|reach out|deliver|work for)\b",
            rf"{_WILL}(?:send|email|call|meet|see|phone|contact|give|offer|charge|work for|work with) you\b",
            rf"{_WE}(?:'ve| have) {_ADVERB}(?:sent|emailed|booked|scheduled|forwarded|reserved|accepted|signed|confirmed|arranged|passed on|set up) (?:you|your|it|us|that|this|my (?:cv|r[eé]sum[eé])|(?:an?|the|our) (?:\w+ )?(?:call|meeting|interview|invit\w+|email|message|request|{_TERMS}))\b",
            rf"{_WE} {_ADVERB}(?:sent|emailed|booked|scheduled|forwarded|reserved|accepted|signed|confirmed|arranged|passed|added|put)\b[^.]{{0,60}}\b(?:your?|us)\b",
            r"\b(?:your|our|the) (?:\w+ )?(?:call|meeting|interview|message|request|booking|offer|invit\w+|slot) (?:is|has been|'s)(?: now)? (?:sent|booked|scheduled|confirmed|accepted|forwarded|set)\b",
            r"\b(?:you(?:'re| are) (?:booked|hired|all set)|it's a deal|(?:we|you) have a deal|count me in|consider it done|works? for me\W*$|see you (?:on|at|then|next|tomorrow)|offer accepted)",
            r"\b(?:is|sounds|that's) (?:fine|good|acceptable|ok|okay|great) (?:by|with|to) me\b|^\W*(?:deal|agreed|done|booked|confirmed|accepted|sent|sounds good)\W*$",
            r"\b(?:ich (?:nehme .{0,30}\ban|akzeptiere|sage zu)|acepto|j'accepte|я (?:принимаю|соглас(?:ен|на)))\b|我接受|我同意",
        ]
    ),
    re.I,
)
_NOTES = r"(?:my|the|these|those|his|her|their) (?:\w+ )?(?:notes?|passages?|writings?|site)"
DISCLAIMER = re.compile(
    rf"(?i)\b{_NOTES}(?: here| I have)? (?:\w+ly |also |just )?(?:(?:do|does|did)(?:n't| not)|never|says? nothing|(?:is|are) silent|(?:have|has|contains?|holds?|makes?|gives?) no)"
    rf"|\b(?:nothing|not|no \w+|\w+n't)\b[^.;,]{{0,80}}\b(?:in|by|from|among) {_NOTES}"
    r"|\bI (?:have(?:n't| not)|'ve not|did(?:n't| not)) (?:\w+ly )?(?:written|write|noted)\b"
    r"|\bI (?:do(?:n't| not)|have(?:n't| not)?) (?:know(?=\W*$| (?:that|the answer|whether|if)\b)|(?:have |got )?(?:any |a |no |enough |that )?(?:notes?|information|record|details|anything(?: written)?|nothing)\b)"
    r"|\bI (?:can't|cannot|couldn't|could not|didn't|don't|am unable to|am not able to|'m not able to) (?:find|say|tell|answer|see|share|help with|speak to)\b"
    r"|\bI (?:can't|cannot|am not able to) (?:accept|agree|book|commit|promise|confirm|send|schedule|make)\b"
    r"|meine notizen \w+ (?:\w+ )?(?:nicht|kein)|mis notas no|mes notes ne|в моих заметках (?:\w+ ){0,3}(?:нет|не)\b|笔记[中里]?(?:没有|未)"
)
ASIDE = re.compile(
    r"(?i)[;—–]|:(?!//)| - |,? \b(?:but|though|although|however|because|since|so|except|beyond|other than|apart from)\b|,? and (?=I\b|my\b|we\b|it\b)|, (?=I\b|my\b|we\b|which\b|where\b)"
)
ATTRIBUTION = re.compile(
    r"(?i)\b(?:according to|quot\w+|clipp\w+|words of|cite[sd]?|excerpt|saved|puts? it|author|laut|según)\b"
    r"|(?<!\bI )(?<!\bwe )\b(?:writes|wrote|says|said|argues|argued|notes that|observes|claims|describes|calls|suggests|warns|defines)\b"
)
FIRST_PERSON = re.compile(r"\bI\b|(?i:\b(?:we|ich|yo|я)\b)|我")
# What may be said without a citation. None of these words, alone or together, tells anything about the owner.
_COURTESY = """
    hi hello hey welcome thanks thank good great nice morning afternoon evening day bye goodbye cheers sure certainly
    course okay ok sorry afraid unfortunately glad happy pleasure meet help hope ask asking question questions answer
    feel free let know like want would could may might please anything something else more further detail details
    interested curious tell talk chat share explain look check search find see read moment quick quickly short brief briefly
    summary overview example examples following follow list main key point things thing note notes passage mention cover
    write written say information topic subject specific specifically directly beyond however though try rephrase
    another different mean stopping visiting today one few several get touch reach contact leave message owner ai
    assistant site based relevant really much exactly whether ever record either way yet also there's first most
    hallo danke gern hola gracias привет спасибо пожалуйста 你好 谢谢
"""
# "I help", "I like", "I write": with a subject, a courtesy's words can make a claim after all.
SELF_CLAIM = re.compile(
    r"(?i)\b(?:I|we)(?:'m| am| was| were|'ve| have| had)? (?!(?:an AI|sorry|afraid|glad|happy|here|not sure|hope|can|could|will|would|only|need to|should)\b)\w"
)


@cache
def courtesy_terms() -> frozenset[str]:
    return frozenset(analyse(_COURTESY, "en").split()) | {
        "more",
        "most",
        "over",
        "before",
        "after",
        "above",
        "below",
    }
