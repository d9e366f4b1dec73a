"""`occamfit demo`."""

from typing import Annotated, Literal

from typer import Option

from occamfit.cli import options
from occamfit.cli.terminal import progress_bar, tell


def run(
    output: options.ModelOutput = None,
    model: Annotated[Literal["tree", "risk"], Option(help="A tree, or a risk score.")] = "tree",
) -> None:
    """Fit, certify and recheck a model on the breast-cancer table that ships with scikit-learn."""
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    from occamfit.api.files import save
    from occamfit.api.verifying import verify
    from occamfit.export.text import overview, summary
    from occamfit.learners.clock import Clock
    from occamfit.learners.registry import LEARNERS
    from occamfit.tables.frames import from_frame

    options.refuse_overwrite(output)
    data = load_breast_cancer()
    X = pl.DataFrame(data.data, schema=data.feature_names.tolist(), orient="row")
    y = pl.Series("diagnosis", data.target_names[data.target])
    table, estimator = from_frame(X, y), LEARNERS[model].load()()
    if model == "risk":
        estimator.set_params(positive="malignant")
    with progress_bar("Fitting") as show:
        record = estimator._fit_table(table, Clock(report=show))
    if output is not None:
        save(estimator, output)
    verdict = verify(estimator, X, y)
    print(
        "Wisconsin breast-cancer biopsies, collected by Wolberg, Street and Mangasarian.",
        overview(table),
        "",
        summary(record),
        "",
        "The independent verifier recounted all of this: it holds." if verdict else verdict,
        f"Now try your own table: occamfit fit DATA.csv --target COLUMN --model {model} -o m.json",
        sep="\n",
        flush=True,
    )
    tell(record.notices)
