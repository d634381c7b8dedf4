"""The quality of segments: python benchmarks/segments.py DATA_FOLDER [PART...]

The parts are fcps, real, others, noise, ostrava, models and speed. The method was developed on the tables of "fcps"
and "real". Those of "others" came later; docs/performance/segments.md says what was changed after seeing them.
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler
from timing import best_time, show

from somscape import SOM, read_table
from somscape.segments import Segmenter, penguins
from somscape.tables import Settings, open_table

FCPS = ("atom", "chainlink", "engytime", "hepta", "lsun", "target", "tetra", "twodiamonds", "wingnut")
SEEDS = (0, 1, 2)
OSTRAVA_CATEGORIES = [f"p{n}" for n in (6, 7, 8, 9, 10, 11, 12, 15, 16, 17, 18, 19, "5a")]
OSTRAVA_NUMBERS = ["p13a", "p13b", "p13c", "p14"]
OSTRAVA_TYPES = {
    "parked vehicle or obstacle": pl.col("p6").is_in([2, 3]),
    "pedestrian or tram": pl.col("p6").is_in([4, 8]),
    "animal": pl.col("p6").is_in([5, 6]),
    "rear-end": (pl.col("p7") == 4) & (pl.col("p12") == 503),
    "failure to give way": pl.col("p7").is_in([2, 3]) & pl.col("p12").is_between(401, 414),
}


def labelled(frame, target=None, without=()):
    target = target or frame.columns[-1]
    frame = frame.drop(without).drop_nulls()
    classes = np.unique(frame[target].cast(pl.String).to_numpy(), return_inverse=True)[1]
    return frame.drop(target).cast(pl.Float64).to_numpy(), classes


def fcps_tables(data):
    return {name: labelled(read_table(data / "fcps" / f"{name}.arff")) for name in FCPS}


def real_tables(data):
    return {
        "iris": labelled(pl.read_csv(data / "iris.csv")),
        "pima": labelled(pl.read_csv(data / "pima.csv", infer_schema_length=None)),
        "wholesale": labelled(pl.read_csv(data / "sales/wholesale.csv"), "Channel", ["Region"]),
        "letter": labelled(pl.read_csv(data / "letter.csv"), "letter"),
        "mnist": labelled(pl.read_csv(data / "mnist_5k.csv.gz", has_header=False)),
        "penguins": labelled(penguins(), "species", ["island", "sex", "year"]),
        "phonemes": labelled(read_table(data / "som_pak/ex1.dat")),
    }


def bundled_tables():
    loaders = {
        "wine": datasets.load_wine,
        "breast cancer": datasets.load_breast_cancer,
        "digits": datasets.load_digits,
    }
    return {name: load(return_X_y=True) for name, load in loaders.items()}


def generated_tables():
    blobs, classes = datasets.make_blobs(1500, centers=3, random_state=170)
    return {
        "moons": datasets.make_moons(1500, noise=0.07, random_state=1),
        "circles": datasets.make_circles(1500, factor=0.5, noise=0.05, random_state=1),
        "sheared": (blobs @ [[0.6, -0.6], [-0.4, 0.8]], classes),
        "unequal spread": datasets.make_blobs(1500, cluster_std=[1.0, 2.5, 0.5], random_state=170),
        "unequal size": datasets.make_blobs([3000, 300, 100, 60], n_features=5, random_state=1),
        "15 blobs": datasets.make_blobs(6000, n_features=10, centers=15, random_state=1),
        "noise columns": datasets.make_classification(
            3000,
            20,
            n_informative=6,
            n_redundant=0,
            n_classes=4,
            n_clusters_per_class=1,
            class_sep=2.5,
            random_state=1,
        ),
    }


def agreement(labelings):
    return float(np.mean([adjusted_rand_score(*pair) for pair in combinations(labelings, 2)]))


def sampled_map(seed):
    """A map whose training draws samples, as the default one does only on large tables."""
    return SOM(max_units=900, radius=(None, 0.5), algorithm="auto", start="rows", random_state=seed)


def against_classes(title, tables):
    rows = []
    for name, (X, y) in tables.items():
        k, scaled = len(np.unique(y)), StandardScaler().fit_transform(X)
        fits = [Segmenter(k, random_state=seed).fit(X) for seed in SEEDS]
        means = [KMeans(k, n_init=10, random_state=seed).fit_predict(scaled) for seed in SEEDS]
        automatic = Segmenter().fit(X)
        figures = {
            "ARI": np.mean([adjusted_rand_score(y, fit.labels_) for fit in fits]),
            "k-means ARI": np.mean([adjusted_rand_score(y, labels) for labels in means]),
            "seeds agree": agreement([fit.labels_ for fit in fits]),
            "random starts agree": agreement(
                [Segmenter(k, map=sampled_map(s)).fit(X).labels_ for s in SEEDS]
            ),
            "resamples agree": fits[0].partition_.steadiness,
            "number right": float(automatic.n_segments_ == k),
        }
        found = f"{automatic.n_segments_}{'' if automatic.has_gaps_ else ' (no gaps)'}"
        rows.append({"table": name, "classes": k, "automatic": found, **figures})
    means = {key: np.mean([row[key] for row in rows]) for key in figures}
    show(title, rounded([*rows, {"table": "mean", "classes": "", "automatic": "", **means}]))


def rounded(rows):
    return [
        {key: f"{cell:.3f}" if isinstance(cell, float) else cell for key, cell in row.items()} for row in rows
    ]


def noise(data):
    golfball = labelled(read_table(data / "fcps/golfball.arff"))[0]
    rows, rng = (
        [{"table": "GolfBall", "runs": 1, "found gaps": int(Segmenter().fit(golfball).has_gaps_)}],
        np.random.default_rng(1),
    )
    for name, draw in (("uniform", rng.random), ("Gaussian", rng.standard_normal)):
        for columns in (1, 2, 5, 20):
            found = [
                Segmenter().fit(draw((n, columns))).has_gaps_ for n in (100, 300, 1000, 3000, 30_000) * 2
            ]
            rows.append({"table": f"{name} x {columns}", "runs": len(found), "found gaps": sum(found)})
    show("Tables with no clusters", rows)


def ostrava(data):
    frame = pl.read_csv(data / "accidents/ostrava.csv", columns=OSTRAVA_CATEGORIES + OSTRAVA_NUMBERS)
    kinds = dict.fromkeys(OSTRAVA_CATEGORIES, "category") | dict.fromkeys(OSTRAVA_NUMBERS, "number")
    types = frame.select(**OSTRAVA_TYPES)
    rows = []
    for name, make in (("default", lambda seed: None), ("random start", sampled_map)):
        ten = [Segmenter(10, map=make(seed), kinds=kinds, random_state=seed).fit(frame) for seed in SEEDS]
        scores = {kind.name: min(best_f1(kind.to_numpy(), fit.labels_) for fit in ten) for kind in types}
        five = [fit.partitions_[5].units[fit.units_] for fit in ten]
        trust = {
            "seeds agree at 5": agreement(five),
            "resamples agree at 5": ten[0].partitions_[5].steadiness,
        }
        rows.append({"map": name, **scores, "mean F1": np.mean(list(scores.values())), **trust})
    show("Ostrava: F1 of each type's best segment out of 10, the worst of three seeds", rounded(rows))


def best_f1(members, labels):
    return float((2 * np.bincount(labels, members) / (np.bincount(labels) + members.sum())).max())


def models(data):
    tables, rows = fcps_tables(data), []
    recipes = {name: {"model": name} for name in ("cells", "gas", "tree", "multilayer")}
    recipes |= {f"som {side}x{side}": {"shape": [side, side]} for side in (8, 60)}
    recipes |= {
        f"som, {name}": {"method": name} for name in ("kmeans", "ward", "single", "complete", "average")
    }
    for name, recipe in recipes.items():
        fits = [
            (Segmenter(len(np.unique(y)), settings=Settings(map=recipe)).fit(X), y)
            for X, y in tables.values()
        ]
        rows.append({"map": name, "ARI": np.mean([adjusted_rand_score(y, fit.labels_) for fit, y in fits])})
    show("FCPS on other maps, and by other methods", rounded(rows))


def speed(data):
    rows = []
    for name in ("sales/wholesale.csv", "accidents/edinburgh.csv", "accidents/ostrava.csv", "adult.csv.gz"):
        table = open_table(data / name)
        seconds, fit = best_time(lambda table=table: Segmenter().fit(table), repeats=3, budget=4)
        rows.append(
            {"table": name, "rows": table.n_rows, "features": fit.encoding_.n_features, "seconds": seconds}
        )
    show("Segmenter.fit on a table that has been read", rounded(rows))


PARTS = {
    "fcps": lambda data: against_classes("FCPS", fcps_tables(data)),
    "real": lambda data: against_classes("Real tables used in development", real_tables(data)),
    "others": lambda data: (
        against_classes("scikit-learn's tables", bundled_tables()),
        against_classes("Generated tables", generated_tables()),
    ),
    "noise": noise,
    "ostrava": ostrava,
    "models": models,
    "speed": speed,
}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]))
