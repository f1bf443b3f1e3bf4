"""What a visitor does with an action's card."""

HOURS = "hours = {" + ", ".join(f'{day} = "09:00-12:00"' for day in "mon tue wed thu fri".split()) + "}\n"


FORM = {"email": "kim@example.com", "name": "Kim", "message": "Let's talk."}


def propose(visitor, action):
    return visitor.post(f"{visitor.conversation_url}/proposals", json={"action": action}).raise_for_status().json()


def confirm(visitor, card, **form):
    return visitor.post(f"{visitor.conversation_url}/proposals/{card['id']}/confirm", json=FORM | form)


def leave_message(visitor, **form):
    """Send a message with no card, as a program does."""
    return visitor.post(f"{visitor.conversation_url}/handoff", json=FORM | form)


def receipts(visitor):
    return visitor.get("/api/requests").json()


def cards(events):
    """Return the proposals among a turn's events."""
    shown = [event.data for event in events if event.name == "card"]
    return [card["data"] for card in shown if card["uri"] == "ui://askme/proposal"]


def book(visitor, **form):
    """Ask for a call at the first free time."""
    card = propose(visitor, "call")
    return confirm(visitor, card, slot=card["slots"][0], **form)
