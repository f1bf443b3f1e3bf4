import click

from corpus_server.cli.common import run, search_flag, with_settings
from corpus_server.settings import SETTINGS_FILE, Settings


@click.command()
@click.option("--host", help="The address to listen on; 127.0.0.1 by default.")
@click.option("--port", type=int, help="The port; 8000 by default.")
@search_flag
@with_settings
def serve(settings: Settings) -> None:
    """Index the notes, watch them, and serve the site."""
    from corpus_server import app
    from corpus_server.inference import memory

    memory.share_between_threads()
    run(app.serve(settings, click.get_current_context().params["site"].absolute() / SETTINGS_FILE))
