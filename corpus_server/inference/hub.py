"""Downloading one file of a model from Hugging Face, with the cause in words if that fails."""

from http import HTTPStatus
from pathlib import Path

from huggingface_hub import constants, hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError

from corpus_server.errors import AskmeError
from corpus_server.inference.catalogue import PublishedModel


def download(source: PublishedModel, file: str, into: str) -> Path:
    """Download one file of a model, and return its path. Raise FileNotFoundError if the model has no such file.

    The first try sends no token, since a stale token is refused even for a public model. If that try is turned away,
    a second sends the token, but never for a model with a `sha256`: those are askme's own, and public.
    """
    if constants.HF_HUB_OFFLINE:
        raise AskmeError("HF_HUB_OFFLINE is set, which forbids every download. Unset it for one start")
    try:
        try:
            return Path(hf_hub_download(source.name, file, revision=source.revision, local_dir=into, token=False))
        except HfHubHTTPError as error:
            if source.sha256 or error.response.status_code not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise
        return Path(hf_hub_download(source.name, file, revision=source.revision, local_dir=into))
    except RemoteEntryNotFoundError as error:
        raise FileNotFoundError(f"it has no {file}") from error
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        raise AskmeError(_cause_of(error)) from error


def _cause_of(error: Exception) -> str:
    refusal = error if isinstance(error, HfHubHTTPError) else error.__cause__
    if not isinstance(refusal, HfHubHTTPError):
        return f"Hugging Face cannot be reached ({type(refusal).__name__}). Check the connection and any proxy"
    status = refusal.response.status_code
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return "Hugging Face has had too many requests from this address (429). Wait a few minutes"
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
        return f"Hugging Face has no such model that this machine may read ({status}). Check its name and HF_TOKEN"
    return f"Hugging Face said {status}. Try again later"
