"""The commands and their options."""

import atexit
import gc
import signal
import sys
from importlib import import_module
from typing import Any

import click

from skyclust import __version__
from skyclust.base.errors import InputError
from skyclust.cli import options
from skyclust.cli.terminal import say


def _run(module: str, action: str, given: dict[str, Any]) -> None:
    # Loading Numba makes many lasting objects, and the collector would visit them again and again, and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # A command that is told to stop then removes its unfinished files.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        getattr(import_module(f"skyclust.cli.{module}"), action)(**given)
    except InputError as error:
        say(f"Error: {error}", to_stderr=True)
        sys.exit(2)
    except MemoryError:
        say("Error: There is not enough memory for this table. Use fewer of its rows or columns.", to_stderr=True)
        sys.exit(2)
    finally:
        signal.signal(signal.SIGTERM, earlier)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="skyclust")
def main() -> None:
    """Find the few good and really different clusterings of a table.

    A TABLE is a file such as CSV, Excel, Parquet or JSON, or - for standard input.
    """


@main.command()
@click.argument("table")
@options.name("--out", "The folder to write to. [default: STEM-clusters]", metavar="DIR")
@options.columns
@options.name("--outcome", "A column such as churn, which the first clustering should separate.", metavar="COLUMN")
@options.name("--text-model", "words, sentences (a download), a name on the hub or a folder.", "words")
@options.name("--group-by", "For a log: cluster one row for each value of this column.", metavar="COLUMN")
@options.hints
@options.max_results
@options.n_clusters
@click.option("--min-cluster-size", type=int, help="The fewest rows in a cluster.")
@click.option("--allow-noise/--no-allow-noise", " /--no-noise", default=True, help="Whether rows may get -1.")
@options.name("--metric", "euclidean, or cosine for embeddings.", "euclidean")
@click.option("--time-budget", type=float, metavar="SECONDS", help="How long to search.")
@options.name("--strategy", "auto, paper, autoclues, autocluster, automl4clust, ml2dac or joint.", "auto")
@options.pairs("--strategy-option", "strategy_options", "NAME=VALUE", "A setting of a rival strategy.")
@options.name("--select", "coverage, best, top, skyline, pruned or mmr.")
@options.indices
@options.name("--reduce", "mean, min or max: how 'best' combines indices.")
@options.name("--similarity", "ari or ami, for 'pruned' and 'mmr'.")
@click.option("--epsilon", type=float, default=0.5, help="The similarity that 'pruned' stays below.")
@options.names("--algorithms", "More families to run.")
@options.together(options.seed, options.n_jobs, options.no_rows, options.overwrite, options.as_json, options.reading)
def explore(**given: Any) -> None:
    """Search for clusterings, and write labels and a report."""
    _run("actions", "explore", given)


@main.command("choose-k")
@click.argument("table")
@options.name("--out", "Also write labels and a report to this folder.", metavar="DIR")
@options.columns
@options.n_clusters
@options.names("--method", "Let indices vote on this method, such as kmeans or ward.D2.")
@options.name("--metric", "euclidean, maximum, manhattan, canberra or minkowski.", "euclidean")
@click.option("--exponent", type=float, default=2.0, help="Of the Minkowski distance.")
@click.option("--scale/--no-scale", default=True, help="Whether to standardise the columns.")
@options.name("--definitions", "published, or nbclust for R's values.", "published")
@options.indices
@click.option("--authors-rules", is_flag=True, help="Hartigan's threshold and Marriot's minimum.")
@options.together(options.seed, options.n_jobs, options.no_rows, options.overwrite, options.as_json, options.reading)
def choose_k(**given: Any) -> None:
    """Estimate how many clusters there are."""
    _run("actions", "choose_k", given)


@main.command()
@click.argument("table")
@click.option("--labels", required=True, metavar="COLUMN", help="The column that holds your clustering.")
@options.indices
@options.name("--noise", "penalise, drop or cluster.", "penalise")
@click.option("--bandwidth", type=float, help="Of VIASCKDE's kernel.")
@click.option("--scale/--no-scale", default=None, help="[default: only a table that is not all numbers]")
@options.together(options.columns, options.n_jobs, options.as_json, options.reading)
def score(**given: Any) -> None:
    """Print validity indices of your own clustering."""
    _run("actions", "score", given)


@main.command()
@click.argument("result")
@click.argument("table")
@click.option("--out", required=True, metavar="FILE", help="The table with its labels, as CSV or Parquet.")
@click.option("--details", is_flag=True, help="Add each label's confidence, and a flag for unusual rows.")
@options.together(options.overwrite, options.as_json, options.reading)
def assign(**given: Any) -> None:
    """Label new rows with a saved result, or with an exported model."""
    _run("actions", "assign", given)


@main.command()
@click.argument("result")
@click.argument("table")
@click.option("--like", multiple=True, type=int, metavar="N", help="Search near clustering N.")
@click.option("--unlike", multiple=True, type=int, metavar="N", help="Keep away from clustering N.")
@options.n_clusters
@options.hints
@options.name("--out", "The folder to write to. [default: STEM-refined]", metavar="DIR")
@options.together(options.max_results, options.no_rows, options.overwrite, options.as_json, options.reading)
def refine(**given: Any) -> None:
    """Search again: near the clusterings that you like, or by rows that you name."""
    _run("actions", "refine", given)


@main.command()
@click.argument("result")
@click.argument("table")
@click.option("--clustering", type=int, metavar="N", help="Which one, counted from 1. [default: 1]")
@click.option("--candidate", type=int, metavar="N", help="Any candidate instead, as the report numbers them.")
@click.option("--merge", "merges", multiple=True, metavar="A,B", help="Make one cluster of these.")
@click.option("--split", "splits", multiple=True, metavar="A[=K]", help="Cut cluster A into K parts: A.1, A.2, ...")
@click.option("--name", "names", multiple=True, metavar="A=NAME", help="Name a cluster, or the one it is merged into.")
@options.name("--dialect", "Of the SQL: sqlite, duckdb or postgres. [default: sqlite]")
@options.name("--out", "The folder to write to. [default: STEM-export]", metavar="DIR")
@options.together(options.no_rows, options.overwrite, options.as_json, options.reading)
def export(**given: Any) -> None:
    """Edit one clustering, and write its named labels, model, SQL and summary.

    All options use the cluster numbers from before this command.
    """
    _run("actions", "export", given)


@main.command()
@click.argument("file", required=False, metavar="[TABLE or RESULT]")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: any free one]")
@click.option("--browser/--no-browser", default=True, help="Whether to open the page.")
@options.as_json
def app(**given: Any) -> None:
    """Open the live page: drop a table, look, steer and download.

    It runs on this computer, and no data leaves it.
    """
    _run("app", "serve", given)


@main.group()
def study() -> None:
    """Compare methods on a folder of labelled tables."""


@study.command("explore")
@options.study
@options.names("--strategies", "Or 'all'. [default: auto,paper]")
def study_explore(**given: Any) -> None:
    """How near each strategy comes to the true labels, and at what cost."""
    _run("studies", "explore", given)


@study.command("choose-k")
@options.study
@click.option(
    "--generated/--no-generated",
    default=None,
    help="Add the published study's 25 generated tables. [default: if a manifest marks its real ones]",
)
@click.option("--baselines", is_flag=True, help="Rank our estimate and the guesses 2, 3 and 5 throughout.")
def study_choose_k(**given: Any) -> None:
    """How near each index comes to the true number of clusters."""
    _run("studies", "choose_k", given)
