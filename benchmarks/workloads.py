"""The float32 matrices that maps are timed on."""

from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_sample_images

CODES = ["p6", "p7", "p8", "p9", "p10", "p11", "p15", "p16", "p17", "p18", "p19", "p5a"]


def standardized(frame):
    values = np.asarray(frame, np.float64)
    return (values - values.mean(0)) / values.std(0)


def letter(data):
    return standardized(pd.read_csv(data / "letter.csv").drop(columns="letter"))


def accidents(data):
    table = pd.read_csv(
        data / "accidents/moravia-silesia.csv.gz", usecols=[*CODES, "p13a", "p13b", "p13c", "p14"]
    )
    return np.hstack([pd.get_dummies(table[CODES].astype(str)), standardized(table.drop(columns=CODES))])


def mnist(data):
    return pd.read_csv(data / "mnist_5k.csv.gz", header=None).to_numpy()[:, :-1] / 255


def patches(data, side=3, step=1):
    windows = [
        sliding_window_view(image, (side, side, 3))[::step, ::step] for image in load_sample_images().images
    ]
    return (
        np.random.default_rng(0).permutation(np.vstack([w.reshape(-1, 3 * side**2) for w in windows])) / 255
    )


@cache
def workload(name, data):
    makers = {"letter": letter, "accidents": accidents, "mnist": mnist, "patches": patches}
    makers["7x7 patches"] = partial(patches, side=7, step=3)
    return np.ascontiguousarray(makers[name](data), np.float32)
