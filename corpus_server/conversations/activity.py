"""Tables that triggers keep beside the turns, so that the console never reads them all.

The conditions here are part of the stored format: to change one takes a new migration.
"""

import sqlite_utils

migrations = sqlite_utils.Migrations("activity")


def closing(field: str) -> str:
    """Return the SQL for a field of a turn's closing event."""
    return f"json_extract(closing_json, '$.data.{field}')"


IS_ADVERT = "json_array_length(closing_json, '$.data.fit') > 0"
# Without the entailment model every worded answer is uncertain, which says nothing of the notes.
# 0.69 is `JUST_UNCERTAIN` in `agent/turn.py`.
_ONLY_UNCHECKED = f"({closing('unchecked')} IS 1 AND {closing('confidence')} = 0.69)"
# A turn fell short if it was voted down. Unless it is an advert, it also did if it abstained, or was uncertain and has
# no vote.
FELL_SHORT = f"""(vote < 0 OR (({IS_ADVERT}) IS NOT 1
    AND ({closing("abstained")} OR ({closing("uncertain")} AND vote = 0 AND NOT {_ONLY_UNCHECKED}))))"""

_CITES = "json_array_length(closing_json, '$.data.citations') > 0"
# A greeting, a recap or a stopped turn is no question.
_IS_QUESTION = f"(({_CITES} OR {closing('abstained')} OR {IS_ADVERT}) AND {closing('recap')} IS NOT 1)"
_OF_VISITORS = "turns JOIN conversations c ON c.id = turns.conversation AND NOT c.by_owner"


def _listed(which: str) -> str:
    """Return the query that makes a row of `activity` for each conversation that meets the SQL condition `which`."""
    return f"""
        SELECT c.id, c.role, c.invite, c.by_owner, max(turns.created) AS last, count(*),
            (SELECT substr(question, 1, 300) FROM turns WHERE conversation = c.id ORDER BY created LIMIT 1),
            group_concat(question || ' ' || coalesce({closing("content")}, ''), ' ')
        FROM turns JOIN conversations c ON c.id = turns.conversation WHERE {which} GROUP BY c.id ORDER BY last"""


def _counting(which: str) -> list[str]:
    """Return the statements that add the turns which meet the SQL condition `which` to the daily counts.

    The counts hold nothing of a visitor's, so they outlast a deletion.
    """
    day = "date(turns.created, 'unixepoch')"
    stopped = "SELECT count(*) FROM json_each(trace_json, '$.verdicts') WHERE json_extract(value, '$.problem') != ''"
    answered = f"{_IS_QUESTION} AND {_CITES} AND NOT {closing('abstained')} AND {closing('uncertain')} IS NOT 1"
    return [
        f"""INSERT INTO tallies SELECT {day}, total({_IS_QUESTION}), total({answered}), total(({stopped}))
            FROM {_OF_VISITORS} WHERE {which} GROUP BY 1
            ON CONFLICT DO UPDATE SET questions = questions + excluded.questions,
                answered = answered + excluded.answered, stopped = stopped + excluded.stopped""",
        f"""INSERT INTO cited SELECT {day}, json_extract(value, '$.path'), count(DISTINCT turns.id)
            FROM {_OF_VISITORS}, json_each(closing_json, '$.data.citations')
            WHERE {which} AND {_IS_QUESTION} GROUP BY 1, 2
            ON CONFLICT DO UPDATE SET times = times + excluded.times""",
    ]


@migrations()
def m001_activity(db: sqlite_utils.Database) -> None:
    """Make the table of each conversation's activity, its word index, and the triggers that keep both."""
    columns = "conversation, role, invite, by_owner, last, turns, question, words"
    index_new = "INSERT INTO activity_words (rowid, words) VALUES (new.place, new.words)"
    unindex_old = "INSERT INTO activity_words (activity_words, rowid, words) VALUES ('delete', old.place, old.words)"
    statements = [
        # A row is written anew at each turn, so `place` orders by the latest.
        """CREATE TABLE activity (
            place INTEGER PRIMARY KEY AUTOINCREMENT,
            conversation TEXT NOT NULL UNIQUE REFERENCES conversations ON DELETE CASCADE,
            role TEXT NOT NULL, invite TEXT, by_owner INTEGER NOT NULL, last REAL NOT NULL, turns INTEGER NOT NULL,
            question TEXT NOT NULL, words TEXT NOT NULL)""",
        "CREATE INDEX activity_by_role ON activity (role)",
        "CREATE INDEX activity_by_invite ON activity (invite)",
        # Trigrams without positions serve every script, and what a deletion leaves of them cannot be read as text.
        """CREATE VIRTUAL TABLE activity_words USING fts5(
            words, content = activity, content_rowid = place, tokenize = trigram, detail = none)""",
        f"CREATE TRIGGER activity_added AFTER INSERT ON activity BEGIN {index_new}; END",
        f"CREATE TRIGGER activity_changed AFTER UPDATE ON activity BEGIN {unindex_old}; {index_new}; END",
        f"CREATE TRIGGER activity_removed AFTER DELETE ON activity BEGIN {unindex_old}; END",
        """CREATE TABLE tallies (
            day TEXT PRIMARY KEY, questions INTEGER NOT NULL, answered INTEGER NOT NULL, stopped INTEGER NOT NULL)""",
        "CREATE TABLE cited (day TEXT, path TEXT, times INTEGER NOT NULL, PRIMARY KEY (day, path)) WITHOUT ROWID",
        f"INSERT INTO activity ({columns}) {_listed('true')}",
        *_counting("true"),
        f"""CREATE TRIGGER turn_added AFTER INSERT ON turns BEGIN
            DELETE FROM activity WHERE conversation = new.conversation;
            INSERT INTO activity ({columns}) {_listed("c.id = new.conversation")};
            {"; ".join(_counting("turns.id = new.id"))};
        END""",
        f"""CREATE TRIGGER turn_removed AFTER DELETE ON turns
            WHEN EXISTS (SELECT 1 FROM conversations WHERE id = old.conversation) BEGIN
            DELETE FROM activity WHERE conversation = old.conversation
                AND NOT EXISTS (SELECT 1 FROM turns WHERE conversation = old.conversation);
            UPDATE activity SET ({columns}) = ({_listed("c.id = old.conversation")})
                WHERE conversation = old.conversation;
        END""",
        f"CREATE INDEX turns_that_fell_short ON turns (created) WHERE {FELL_SHORT}",
        f"CREATE INDEX turns_with_adverts ON turns (created) WHERE {IS_ADVERT}",
    ]
    for statement in statements:
        db.execute(statement)
