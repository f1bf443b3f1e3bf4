"""What the two OpenAI protocols share."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import openai

from corpus_server.agent.llm.providers.base import Endpoint, Model
from corpus_server.agent.llm.providers.failures import StatusError


class OpenAIModel(Model):
    def __init__(self, connection: Endpoint) -> None:
        super().__init__(connection)
        self._client = openai.AsyncOpenAI(api_key=connection.key, base_url=connection.base_url, max_retries=0)

    async def close(self) -> None:
        await self._client.close()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        """Turn the SDK's errors into `StatusError`, except for a failure to connect."""
        try:
            yield
        except openai.APIConnectionError:
            raise
        except openai.APIError as error:  # one that comes within a stream has no status of its own
            status = getattr(error, "status_code", HTTPStatus.OK)
            raise StatusError(status, error.body, self.connection.key) from error
