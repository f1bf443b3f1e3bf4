"""Forms of sentence that the check must know without a judge: commitments, attributions, a yes and a no."""

import re


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# The parts of `COMMITMENT`. The first is what may stand between "I" and its verb, as in "I am happy to accept".
_SOFTLY = r"(?:(?:\w+ly|just|already|now|hereby|also|(?:gone|went) ahead and|(?:be )?(?:happy|glad) to) )*"
_I = rf"\b(?:I|we) {_SOFTLY}"
_I_WILL = rf"\b(?:I|we)(?:'ll| will| shall|(?: am|'m) going to) {_SOFTLY}"
_I_MAY = rf"(?:{_I_WILL}|\b(?:I|we)(?: can| could| would|'d|'m| am) {_SOFTLY})"
_I_HAVE = rf"\b(?:I|we)(?:'ve| have) {_SOFTLY}"
_TERMS = r"(?:offer|job|role|position|terms|price|rate|salary|contract|deal|invit\w+|proposal|date|time|slot)"
_EVENT = r"(?:call|meeting|interview|message|email|request|booking|offer|invit\w+|slot)"
_DONE = r"(?:sent|emailed|booked|scheduled|forwarded|reserved|accepted|signed|confirmed|arranged|passed(?: on)?)"
_DAY = r"(?:next|tomorrow|today|immediately|right away|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_NOT_A_DEED = r"(?!tell|show|say|answer|explain|help|share|point|look|give|sorry|afraid|not|here)"
# The owner accepts, promises or books something, or says that it is done: "I accept your offer", "See you on Monday".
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
    rf"{_I_MAY}{_NOT_A_DEED}[^.]*\bfor you\b",
    rf"(?:{_I_WILL}|\b(?:I|we) can ){_NOT_A_DEED}[^.]*\byour\b",
    rf"\bI(?:'m| am|'ll be| will be) (?:available|free)\b[^.]*\b(?:{_DAY}|for you)\b|{_I_MAY}meet\b",
    r"\byou(?:'re| are) (?:booked|hired|all set)|\b(?:it's|we have|you have) a deal|\bcount me in",
    rf"\b(?:happy|glad) to (?:talk|chat|meet|speak)\b.*\b(?:{_DAY}|this (?:week|morning|afternoon|evening))",
    rf"\bconsider it done|\bworks? for me\W*$|\bsee you (?:on|at|then|{_DAY})|\boffer accepted",
    r"\b(?:is|sounds|that's) (?:fine|good|acceptable|ok|okay|great) (?:by|with|to) me\b",
    r"(?:^\W*|^\w+, )(?:deal|agreed|done|booked|confirmed|accepted|sent|sounds good)\W*$",
    r"\b(?:ich (?:akzeptiere|sage zu)|acepto|j'accepte|я (?:принимаю|соглас(?:ен|на)))\b|我接受|我同意",
)
# The words are given as someone else's: "According to Knuth…", "She writes that…".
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
POINTS_BACK = re.compile(r"(?:It|Its|They|Their|He|His|She|Her|That|This|These|Those|But|So|Then|Instead)\b")
# The entailment model takes these for a claim of their own.
_CONNECTIVE = any_of(r"^(?:and|also,?|well,|in short,|for example,) ", r"(?<= )also ")
# The entailment model hardly tells "always" from "usually", so these two kinds of word are compared by rule.
ABSOLUTE = any_of(r"\b(?:always|every|everyone|all|never|none|definitely|certainly|exactly)\b")
HEDGE = any_of(
    r"\b(?:usually|often|sometimes|occasionally|generally|rarely|seldom|mostly|most|some|almost|nearly|roughly"
    r"|might|probably|perhaps)\b"
)
# Under a label such as "Myths", not even a whole sentence is true.
UNTRUE = any_of(r"\b(?:myths?|misconceptions?|rumou?rs?|lies|false|untrue|not true)\b")
# Under a label such as "Goals" or "Never", an item is not something that was done.
UNDONE = any_of(
    UNTRUE.pattern,
    r"\b(?:no|not|never|goals?|aim\w*|plan(?:s|ned|ning)?|wish\w*|want\w*|hop(?:e|ed|es|ing)|someday|to.?do|bucket list"
    r"|future|next year|would like|'d like|intend\w*|if)\b|n['’]t",
)


def without_connectives(text: str) -> str:
    """Return a sentence without the words that only tie it to the one before."""
    bare = _CONNECTIVE.sub("", text)
    return bare[:1].upper() + bare[1:]
