"""What a visitor does with an action's card."""

HOURS = "hours = {" + ", ".join(f'{day} = "09:00-12:00"' for day in "mon tue wed thu fri".split()) + "}\n"


FORM = {"email": "kim@example.com", "name": "Kim", "message": "Let's talk."}


def propose(visitor, action):
    return visitor.post(f"{visitor.conversation}/proposals", json={"action": action}).raise_for_status().json()


def confirm(visitor, card, **form):
    return visitor.post(f"{visitor.conversation}/proposals/{card['id']}/confirm", json=FORM | form)


def cards(events):
    return [data["data"] for _, name, data in events if name == "card" and data["uri"] == "ui://askme/proposal"]


def book(visitor, **form):
    card = propose(visitor, "call")
    return confirm(visitor, card, slot=card["slots"][0], **form), card
