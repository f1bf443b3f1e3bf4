"""CSRF tokens for the console's forms, and secrets for the invites and owner tokens that those forms make.

Both are signed with the owner's sign-in cookie, so no one else can work them out.
"""

import hmac
from base64 import urlsafe_b64encode

from corpus_server.access.tokens import TOKEN_BYTES, new_id


class Signer:
    def __init__(self, sign_in: str) -> None:
        self._key = sign_in.encode()

    def csrf(self, nonce: str = "") -> str:
        """Return a CSRF token. It is new each time a form is shown, so a form that is sent twice can be recognised."""
        nonce = nonce or new_id()
        return f"{nonce}_{self._signed(f'csrf {nonce}').hex()}"

    def accepts(self, csrf: str) -> bool:
        return hmac.compare_digest(csrf.encode(), self.csrf(csrf.partition("_")[0]).encode())

    def token(self, subject: str) -> str:
        """Return a secret that is the same for the same subject, so that a repeated form makes nothing twice."""
        return urlsafe_b64encode(self._signed(f"token {subject}")[:TOKEN_BYTES]).decode()

    def _signed(self, text: str) -> bytes:
        return hmac.digest(self._key, text.encode(), "sha256")
