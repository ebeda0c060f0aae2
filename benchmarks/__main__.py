"""What `make bench` runs."""

import os
import pkgutil
import subprocess
import sys

import click

import benchmarks

# The speed comparisons. Studies of accuracy take much longer, and run only by name.
DEFAULT_TOPICS = (
    "serving",
    "routes",
    "search_speed",
    "files",
    "summarizer_extractive",
    "summarizer_bart",
    "depression_text",
    "fairness",
    "phq9_batch",
    "phq9_cohort",
    "phq9_outcomes",
    "battery",
)
TOPICS = [
    module.name
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if not (module.ispkg or module.name.startswith("_") or module.name.endswith("_peer"))
]


@click.command(epilog=f"Topics: {', '.join(TOPICS)}. By default: {', '.join(DEFAULT_TOPICS)}.")
@click.argument("topics", nargs=-1, type=click.Choice(TOPICS), metavar="[TOPIC]...")
def main(topics: tuple[str, ...]) -> None:
    """Run benchmarks, one after another. `python -m benchmarks.TOPIC --help` has more options."""
    click.echo(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    failed = []
    for topic in topics or DEFAULT_TOPICS:
        click.echo(f"\n## {topic}")
        if subprocess.call([sys.executable, "-m", f"benchmarks.{topic}"]):
            failed.append(topic)
    if failed:
        raise click.ClickException(f"These did not finish: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
