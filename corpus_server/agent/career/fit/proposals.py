"""A provider's opinion on the requirements that the local models left open. It only points at sentences."""

import re
from collections.abc import Sequence
from html import escape

from corpus_server.agent.career.fit.mentions import Mention
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.prompt import task_prompt

PROMPT_SHARE = 0.7  # of the model's room
_PROPOSAL = re.compile(r"\bR(\d{1,2})\.(\d{1,2})\b")


async def propose(meter: Meter, open_points: Sequence[tuple[str, Sequence[Mention]]]) -> dict[str, Mention]:
    """For each requirement, the sentence that the provider takes to meet it."""
    parts: list[str] = []
    for number, (requirement, mentions) in enumerate(open_points, 1):
        sentences = (
            f'<sentence id="R{number}.{n}">{escape(one.wording)}</sentence>' for n, one in enumerate(mentions, 1)
        )
        part = "\n".join([f"<requirement>{escape(requirement)}</requirement>", *sentences])
        if len("".join([*parts, part]).encode()) <= meter.model.room * PROMPT_SHARE:
            parts.append(part)
    session = meter.model.open(task_prompt("fit", "\n\n".join(parts)), {})
    reply = await meter.text(session)
    named = {(int(number), int(n)) for number, n in _PROPOSAL.findall(reply)}
    return {
        requirement: mention
        for number, (requirement, mentions) in enumerate(open_points, 1)
        for n, mention in enumerate(mentions, 1)
        if (number, n) in named
    }
