"""The studies' figures: python -m bench.study_results [demo] [tables] [audio] [--cache DIR]

It prints the tables of docs/study-results.md. The cache keeps openSMILE's values between runs.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from bench import corpora, peers
from bench.tables import markdown
from fastvoice.study import FeatureTable, Validation, classify, severity
from fastvoice.study.classification import PAPER_SETS
from fastvoice.workflows import load_corpora
from fastvoice.workflows.demo import run_demo

ITALIAN, PHONE = (corpora.DATA / name / "manifest.csv" for name in ("italian", "phone"))
EXPERIMENTS = {
    "Italian /a/": (ITALIAN, None, "vowel_a"),
    "Italian read phrases": (ITALIAN, None, "read_phrases"),
    "telephone /a/": (PHONE, None, "vowel_a"),
    "Italian to telephone /a/": (ITALIAN, PHONE, "vowel_a"),
}
SCORES = [
    ("sakar2013", "updrs"),
    ("telemonitoring", "motor_UPDRS"),
    ("telemonitoring", "total_UPDRS"),
    ("hlavnicka2017", "updrs"),
]
# With a test corpus only its figures are shown, so little is spent on validating the other.
BRIEF = Validation(folds=2, repeats=1)


def ranged(figures, name):
    if not figures:
        return ""
    return "{:z.2f} ({:z.2f} to {:z.2f})".format(figures[name], *figures[f"{name}_interval"])


def confounds(results):
    names = dict.fromkeys(found["name"] for found in results["confounds"])
    return ", ".join(names) or "none found"


def severity_row(name, target):
    results = severity(corpora.DATA / "tables" / f"{name}.csv", target).results
    headline, within = results["headline"], results["within"]
    twin = ("ridge", headline["setup"], headline["tasks"])
    ridge = next(s for s in within["setups"] if (s["regressor"], s["setup"], s["tasks"]) == twin)
    return {
        "table, target": f"{name}, `{target}`",
        "speakers": headline["speakers"],
        "Spearman": ranged(headline, "spearman"),
        "RMSE (baseline)": f"{headline['rmse']:.2f} ({headline['baseline_rmse']:.2f})",
        "beats the baseline": "yes" if headline["beats_baseline"] else "no",
        "ridge's Spearman": f"{ridge['per_speaker']['spearman']:z.2f}",
        "confounds": confounds(results),
    }


def public_tables(_):
    yield [severity_row(*score) for score in SCORES]
    results = classify(corpora.DATA / "tables/sakar2013.csv", "updrs", cuts="tertiles").results
    headline = results["headline"]
    yield [
        {title: ranged(headline, title.lower()) for title in ("AUC", "accuracy", "UAR", "kappa")}
    ]
    yield [
        {"actual UPDRS": actual}
        | {f"predicted {k}": f"{n:.1f}" for k, n in zip(results["classes"], counts, strict=True)}
        for actual, counts in zip(results["classes"], headline["confusion"], strict=True)
    ]


def egemaps(manifest, task, band, cache):
    """Give a manifest with openSMILE's features. Resampling limits them to the band."""
    rate = round(2 * band[1]) if band else 16_000
    path = cache / f"egemaps-{manifest.parent.name}-{task}-{rate}.csv"
    if not path.exists():
        rows = pd.read_csv(manifest).query("task == @task").reset_index(drop=True)
        audio = (corpora.load(manifest.parent / file, rate) for file in rows["path"])
        values = pd.DataFrame([peers.opensmile_egemaps(x, rate).to_dict() for x in audio])
        pd.concat([rows, values.add_prefix("smile_")], axis=1).to_csv(path, index=False)
    return FeatureTable.of(path)


def recordings(cache):
    rows, by_set = [], {}
    for name, (train, test, task) in EXPERIMENTS.items():
        ours = load_corpora(train, "label", test=test, features="all", tasks=task, enhanced=True)
        band = ours.table.extraction.settings.band
        smile = [one and egemaps(one, task, band, cache) for one in (train, test)]
        validation = BRIEF if test else None
        options = {"test": ours.test, "enhanced_test": ours.enhanced_test, "validation": validation}
        every = classify(ours.table, "label", **options).results
        papers = classify(
            ours.table, "label", features=PAPER_SETS, confounds=False, **options
        ).results
        theirs = classify(
            smile[0],
            "label",
            test=smile[1],
            features="smile_*",
            validation=validation,
            confounds=False,
        ).results
        sides = (
            {name: "across", "the same, enhanced": "across_enhanced"} if test else {name: "within"}
        )
        for title, side in sides.items():
            rows.append(
                {
                    "recordings": title,
                    "speakers": every[side]["headline"]["speakers"],
                    "the paper's three sets": ranged(papers[side]["headline"], "auc"),
                    "all sets": ranged(every[side]["headline"], "auc"),
                    "openSMILE": ranged(theirs[side] and theirs[side]["headline"], "auc"),
                    "confounds": confounds(every),
                }
            )
            by_set[title] = {s["features"]: f"{s['auc']:.2f}" for s in every[side]["setups"][:-1]}
        if not test:
            alone = {c["name"]: f"{c['auc']:.2f}" for c in every["confound_checks"] if "auc" in c}
            by_set[name] |= {f"*{suspect} alone*": auc for suspect, auc in alone.items()}
    yield rows
    yield pd.DataFrame(by_set).fillna("").rename_axis("AUC of").reset_index()


def demo(_):
    with tempfile.TemporaryDirectory() as folder:
        results = run_demo(Path(folder)).results
    yield [
        {"simulated cohorts": side, "Spearman": ranged(results[side]["headline"], "spearman")}
        for side in ("within", "across")
    ]


def main():
    parts = {"demo": demo, "tables": public_tables, "audio": recordings}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache = arguments.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        for part in arguments.parts:
            for table in parts[part](cache):
                print(markdown(pd.DataFrame(table)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
