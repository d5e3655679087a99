"""What a study's figures allow it to claim, in words."""

from fastvoice.study.outcome import ConfoundCheck, Figures, Results, Section
from fastvoice.study.table import listing

_BEYOND = "spearman_beyond_sex_and_age"


def is_trusted(results: Results) -> bool:
    """Tell whether the voice beats the baseline, and nothing that was checked explains that."""
    headline = results["headline"]
    is_clear = results["confound_checks"] is not None and not results["confounds"]
    return bool(
        headline["beats_baseline"] and is_clear and headline.get("adds_to_sex_and_age", True)
    )


def severity_verdict(target: str, section: Section, confounds: list[ConfoundCheck]) -> str:
    headline = section["headline"]
    return (
        f"{_claim(section, 'predicting the mean', confounds)} For {target} in "
        f"{headline['speakers']} held-out speakers, its RMSE is {headline['rmse']:.2f} against "
        f"{headline['baseline_rmse']:.2f}, a gain of {interval_text(headline, 'rmse_gain')}, and "
        f"its Spearman correlation is {interval_text(headline, 'spearman')}."
        + _beside_sex_and_age(section, "the correlation", "spearman")
    )


def class_verdict(
    target: str, names: tuple[str, ...], section: Section, confounds: list[ConfoundCheck]
) -> str:
    headline = section["headline"]
    if len(names) == 2:
        aim = f"{target} {names[1]} (the positive class) from {names[0]}"
    else:
        aim = f"the {len(names)} classes of {target} apart"
    return (
        f"{_claim(section, 'chance', confounds)} Telling {aim} in {headline['speakers']} held-out "
        f"speakers, its AUC is {interval_text(headline, 'auc')}, and its unweighted average recall "
        f"is {headline['uar']:.2f} against {1 / len(names):.2f}."
        + _beside_sex_and_age(section, "the AUC", "auc")
    )


def interval_text(figures: Figures, name: str) -> str:
    low, high = figures[f"{name}_interval"]
    return f"{figures[name]:z.2f} (95% interval {low:z.2f} to {high:z.2f})"


def _claim(section: Section, baseline: str, confounds: list[ConfoundCheck]) -> str:
    headline, alone = section["headline"], section["sex_and_age_alone"]
    if not headline["beats_baseline"]:
        return f"The model does not beat the baseline of {baseline}."
    doubts = []
    if names := dict.fromkeys(check["name"] for check in confounds):
        doubts.append(f"the data are confounded by {listing(names)}")
    if alone and not headline["adds_to_sex_and_age"]:
        doubts.append(f"the voice is not shown to add anything to {alone['known']}")
    but = f", but perhaps not by the voice: {', and '.join(doubts)}" if doubts else ""
    return f"The model beats the baseline of {baseline}{but}."


def _beside_sex_and_age(section: Section, merit: str, name: str) -> str:
    alone, headline = section["sex_and_age_alone"], section["headline"]
    if not alone:
        return ""
    return (
        f" From {alone['known']} alone, {merit} is {alone[name]:z.2f}. Beyond that, the voice's "
        f"rank correlation with the target is {interval_text(headline, _BEYOND)}."
    )
