"""What the tests of mail and of webhooks share."""

from harness import Site, eventually, signed_in, write
from proposing import confirm, propose

FORM = {"email": "kim@example.com", "name": "Kim\r\nBcc: x@example.com", "message": "Buy pills."}
SETTINGS = """
name = "Åsa Lind"
hours = {mon = "09:00-09:30"}
call_place = "Room 7 online"
"""


def site_in(folder):
    site = Site(folder, {"a.md": "Text."}, {"public": "allow = []", "recruiter": "allow = []"})
    write(folder, {"askme.toml": SETTINGS})
    return site


def emptied(site):
    """Return the site with nothing in its inbox or outbox."""
    site.sql("DELETE FROM outbox")
    site.sql("DELETE FROM inbox")
    return site


def settles(site, *states):
    """Wait until the outbox's deliveries are in these states, oldest first."""
    eventually(lambda: [state for (state,) in site.sql("SELECT state FROM outbox ORDER BY rowid")] == list(states))


def leave_message(site):
    visitor = site.visitor().begin()
    visitor.post(f"{visitor.conversation_url}/handoff", json=FORM).raise_for_status()


def ask_for(visitor, action, **form):
    """Confirm an action's card, at the first free time if it has any, and return the receipt."""
    card = propose(visitor.begin(), action)
    slot = next(iter(card["slots"]), None)
    return confirm(visitor, card, **FORM, slot=slot, **form).json()


def book_and_cancel(site):
    """Have a stranger ask for a call, the owner approve it, and the stranger cancel it."""
    call = ask_for(site.visitor(), "call")
    signed_in(site).post(f"/admin/inbox/{call['id']}", data={"state": "booked"})
    site.public.post(f"{call['url']}/cancel")
