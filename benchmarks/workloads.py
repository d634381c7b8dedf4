"""The float32 matrices that maps are timed on."""

from functools import cache

import numpy as np
import pandas as pd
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


def patches(data):
    windows = [
        np.lib.stride_tricks.sliding_window_view(image, (3, 3, 3)) for image in load_sample_images().images
    ]
    return np.random.default_rng(0).permutation(np.vstack([w.reshape(-1, 27) for w in windows])) / 255


@cache
def workload(name, data):
    make = {"letter": letter, "accidents": accidents, "mnist": mnist, "patches": patches}[name]
    return np.ascontiguousarray(make(data), np.float32)
