"""The verdict on one requirement. "Met" is a claim in the owner's name, so to give it wrongly is the worst error."""

from collections.abc import Sequence

from msgspec import Struct

from corpus_server.agent.quoting.quotations import Quotation
from corpus_server.agent.turn import FitVerdict


class Judgement(Struct, frozen=True):
    verdict: FitVerdict
    quotations: Sequence[Quotation] = ()  # the evidence, or with no verdict the closest lines
    remark: str = ""  # plain text that the server adds, such as a figure that it worked out
    is_owners: bool = False  # the owner gave it, so nothing overrules it
