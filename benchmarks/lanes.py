"""Prints how the grounding and drift lanes do on labelled cases: `python -m benchmarks.lanes`."""

from pathlib import Path

import click

from benchmarks import drift, grounding
from benchmarks.confusion import Confusion
from crmrules import CrmrulesError, Judge

_OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "outside"
_LANES = ("grounding", "drift")


@click.command()
@click.option("--lane", "lanes", type=click.Choice(_LANES), multiple=True, default=_LANES)
@click.option(
    "--split",
    "splits",
    type=click.Choice(["apart", "test", "dev"]),
    multiple=True,
    default=("apart", "test"),
    show_default=True,
)
@click.option("--detector", type=click.Choice(["model", "cues"]), default="model")
@click.option("--judge", "model", metavar="MODEL", help="Settle drift's reviews with a judge.")
@click.option(
    "--outside",
    type=click.Path(path_type=Path),
    default=_OUTSIDE,
    help="The folder of other people's data.  [default: ../shared/outside]",
)
def main(
    lanes: tuple[str, ...], splits: tuple[str, ...], detector: str, model: str | None, outside: Path
) -> None:
    """Confusion matrices, recall, precision, the judge's share and the misses, for each lane."""
    try:
        judge = Judge(model) if model else None
        for lane in lanes:
            for split in splits:
                if lane == "drift":
                    matrix = Confusion(drift.outcomes(split, detector, judge))
                else:
                    matrix = Confusion(grounding.outcomes(split, detector))
                cases = f"{len(matrix.outcomes)} model-labelled cases"
                click.secho(f"{lane}: {split} split, {cases}, detector {detector}", bold=True)
                click.echo("\n".join(matrix.lines()) + "\n")
            others = drift.outside if lane == "drift" else grounding.outside
            absent = [f"no outside data at {outside}"]
            click.echo("\n".join(others(outside, detector) if outside.is_dir() else absent) + "\n")
    except CrmrulesError as error:
        raise click.ClickException(str(error)) from error
    if judge:
        click.echo(f"Judge {judge.usage}.")


if __name__ == "__main__":
    main()
