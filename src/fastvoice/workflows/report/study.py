"""The report of a study: its verdict and confounds first, then its tables and plots."""

from collections.abc import Iterator

from fastvoice.study import Study
from fastvoice.study.confounds import describe_confound
from fastvoice.study.outcome import ConfoundCheck, Figures, Results
from fastvoice.study.verdict import is_trusted
from fastvoice.workflows.report.classification import classification_sections
from fastvoice.workflows.report.page import (
    Html,
    bullets,
    figure_of,
    folded,
    join,
    number,
    page,
    small,
    table,
    tag,
)
from fastvoice.workflows.report.severity import severity_sections

_TILES = {
    "spearman": "Spearman",
    "pearson": "Pearson",
    "rmse": "RMSE",
    "baseline_rmse": "baseline RMSE",
    "auc": "AUC",
    "accuracy": "accuracy",
    "uar": "unweighted average recall",
    "kappa": "Cohen's kappa",
}


def study_page(study: Study) -> str:
    results = study.results
    is_severity, headline = results["study"] == "severity", results["headline"]
    kind = "Estimating" if is_severity else "Classifying"
    title = f"{kind} {results['target']} from the voice"
    claim, _, rest = results["verdict"].partition(". ")
    simulated = "These voices are simulated. The figures say nothing about real patients."
    return page(
        f"Simulated: {title}" if results["simulated"] else title,
        tag(
            "div",
            tag("strong", f"{claim}."),
            tag("p", rest),
            style="box verdict good" if is_trusted(results) else "box verdict",
        ),
        tag("p", simulated, style="box warning") if results["simulated"] else None,
        _findings(results),
        _tiles(headline),
        _validation(headline),
        *(severity_sections if is_severity else classification_sections)(study),
        *_parts(results, "task", results["per_task"]),
        *_parts(results, "set", results["per_set"] if is_severity else {}),  # Else shown above.
        _confound_checks(results["confound_checks"]),
        _data(results),
        tag("h2", "Methods"),
        tag("p", results["methods"], style="box"),
    )


def _findings(results: Results) -> Html:
    if results["confound_checks"] is None:
        return tag("p", "The confound check was turned off.", style="box warning")
    if found := results["confounds"]:
        warning = (
            f"{results['target']} is also predicted by things that are not the voice, so the "
            "model may have learned these instead:"
        )
        items = bullets(map(describe_confound, found))
        return tag("div", tag("b", "Confounds: "), warning, items, style="box warning")
    blind = [c["name"] for c in results["confound_checks"] if c["status"] == "not assessable"]
    caveat = f" Not assessable: {', '.join(dict.fromkeys(blind))}." if blind else ""
    return tag("p", f"No confound was found.{caveat}", style="box")


def _tiles(headline: Figures) -> Html:
    def tile(name: str) -> Html:
        span = "{} to {}".format(*map(number, headline[f"{name}_interval"]))
        return tag("div", small(_TILES[name]), tag("b", number(headline[name])), small(span))

    return tag("div", *(tile(name) for name in _TILES if name in headline), style="tiles")


def _validation(headline: Figures) -> Html:
    text = (
        f"Validation: {headline['validation']}. No speaker is ever on both sides, and the headline "
        "set-up was fixed in advance. Ranges are 95% intervals over speakers."
    )
    if test := headline["permutation"]:
        text += (
            f" A permutation test with {test['permutations']} shuffles gives p = {test['p']:.3g}."
        )
    return tag("p", text)


def _parts(results: Results, part: str, figures: dict[str, Figures]) -> Iterator[Html]:
    """Show the result of each task alone, or of each set."""
    if not figures:
        return
    names = ("spearman", "rmse", "rmse_gain") if results["study"] == "severity" else ("auc", "uar")
    titles = _TILES | {"rmse_gain": "gain in RMSE"}
    header = [part, "speakers", *(titles[name] for name in names), "beats the baseline"]
    rows = (
        [
            label,
            one["speakers"],
            *(figure_of(one, name) for name in names),
            "yes" if one["beats_baseline"] else "no",
        ]
        for label, one in figures.items()
    )
    yield tag("h2", f"Each {part} alone")
    yield table(header, rows)
    yield small(
        "Each row is a study of its own, and the intervals are not corrected for their number: "
        "quoting the best overstates it."
    )


def _confound_checks(checks: list[ConfoundCheck] | None) -> Html | None:
    if checks is None:
        return None
    merit = "auc" if any("auc" in check for check in checks) else "spearman"
    rows = (
        [
            check["name"],
            check["table"],
            check["status"] + (f": {check['reason']}" if "reason" in check else ""),
            figure_of(check, merit),
            f"{check['p_holm']:.2g}" if "p" in check else "",
        ]
        for check in checks
    )
    alone = "AUC alone" if merit == "auc" else "Spearman alone"
    return join(
        [
            tag("h2", "Confound check"),
            table(["suspect", "table", "finding", alone, "p (Holm)"], rows),
            small(
                "Each p comes from shuffling the target among speakers. The figure beside it is "
                "that of a cross-validated linear model which sees the suspect and nothing else."
            ),
        ]
    )


def _data(results: Results) -> Html:
    features = results["features"]
    rows = (
        [
            role,
            *(data["name"], data["speakers"], data["visits"], data["rows"]),
            sum(data["rows_left_out"].values()),
            len(data["tasks"]),
            "{:g} to {:g} Hz".format(*data["band_hz"]) if data["band_hz"] else "unknown",
        ]
        for role, data in results["data"].items()
    )
    left_out = [f"{why}: {', '.join(names)}" for why, names in features["left_out"].items()]
    return join(
        [
            tag("h2", "Data"),
            table(["", "table", "speakers", "visits", "rows", "left out", "tasks", "band"], rows),
            bullets(results["notes"]),
            folded(f"The {len(features['used'])} features", small(", ".join(features["used"]))),
            folded("Columns that are not features", bullets(left_out)) if left_out else None,
        ]
    )
