"""Openers that are about the telling, not about what is told: "In short,", "To be honest,", "For example,".

The entailment model takes many of them for a claim of their own, and cannot tell them from "Sadly," or "In theory,".
They are a closed class of grammar. An opener of time, place, cause, feeling or doubt is not in it, and is judged.
"""

import re

_FRAMES = (
    # Restating
    r"in (?:short|brief|sum|summary|conclusion|essence|a nutshell|a word|other words|(?:plain|simple) (?:terms|words))",
    r"to (?:sum (?:it )?up|summari[sz]e|recap|conclude)|all in all|overall|basically|essentially|briefly|that is",
    r"(?:to )?put (?:it )?(?:simply|briefly|plainly|another way)|simply put|(?:to cut a )?long story short",
    r"(?:the )?(?:short|quick|simple) (?:answer|version)(?: is)?",
    # Giving detail
    r"for (?:example|instance|context|background|reference|one thing)|as an example|to illustrate|in particular",
    r"(?:more )?(?:specifically|concretely)|to (?:give|take) (?:you )?(?:an|one) example",
    # Adding and contrasting
    r"also|additionally|in addition|moreover|furthermore|besides|plus|what's more|on top of that|beyond that",
    r"firstly|secondly|thirdly|lastly|to (?:start|begin) with|by the way|incidentally",
    r"however|that (?:being )?said|having said that|on the other hand|even so|nevertheless|nonetheless",
    # The speaker's manner
    r"well|oh|ah|anyway|honestly|frankly|personally|actually|in fact|as it happens|for what it's worth",
    r"to be (?:honest|frank|clear|fair|precise|specific)|to answer (?:that|your question)|(?:good|great) question",
    # The source
    r"(?:according to|based on|from|to quote|as I (?:wrote|say|put it) in) my notes?|in my (?:own )?words",
)
_SET_OFF = rf"(?:and |but )?(?:{'|'.join(_FRAMES)})(?:\s*[,:—–]|\s+-\s)"
_REPORTED = r"(?:as )?my notes? (?:says?|puts? it)\b(?! nothing)[,:]?(?: that (?=I\b|we\b|my\b|the\b))?"
_FRAMED = re.compile(rf"(?i)^(?:(?:{_SET_OFF}|{_REPORTED})\s*)+")


def unframed(text: str) -> str:
    told = _FRAMED.sub("", text)
    return text if told == text else told[:1].upper() + told[1:]
