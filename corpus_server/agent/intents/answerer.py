"""Answers the messages that ask for a service and not for a fact: a recap, a form, or a list of notes."""

from corpus_server.agent.answerer import OpenTurn
from corpus_server.agent.intents import listings, reaching_out, recap
from corpus_server.agent.turn import Answer


class IntentAnswerer:
    async def answer(self, turn: OpenTurn) -> Answer | None:
        """Do what the message asks for, or return None if it asks for no such service."""
        request = turn.request
        scope = turn.scope()
        match turn.intent:
            case "recap":
                asked_on = {exchange.about for exchange in request.history}
                turn.trace.paths.update(scope.collection.notes.keys() & asked_on)
                return recap.recap(request.history, scope.collection)
            case "message" | "access" | "call" as action if request.actions:
                return reaching_out.proposal(reaching_out.ProposeAction(action), request.actions)
            case "topics":
                return await listings.topics(turn.tools, scope)
            case "latest":
                return await listings.latest(request.question, turn.tools, scope)
        return None
