import tempfile
from pathlib import Path

import click

import skyclust
from benchmarks import features, handover, kinds, live, scale, targets
from benchmarks.measuring import print_header

GROUPS = targets.GROUPS | scale.GROUPS | kinds.GROUPS | features.GROUPS | handover.GROUPS | live.GROUPS


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option("--table", "tables", multiple=True, type=Path, help="For live, or with columns x1, x2, ... for paper.")
def main(groups, tables):
    """Print a Markdown table for the named groups, or for all. Run it on a quiet machine."""
    skyclust.explore(targets.PENGUINS).html()
    print_header()
    for group in groups or GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            GROUPS[group](Path(folder), tables)


if __name__ == "__main__":
    main()
