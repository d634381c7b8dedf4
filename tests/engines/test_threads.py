import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from somscape import SOM, load
from somscape.engines.threads import in_order

X = np.random.default_rng(0).normal(size=(30_000, 9))


def fit(n_jobs=-1, algorithm="batch"):
    return SOM((24, 24), algorithm=algorithm, epochs=4, n_jobs=n_jobs).fit(X)


@pytest.mark.parametrize("algorithm", ["auto", "batch"])
def test_threads_do_not_change_a_bit(algorithm):
    one, *others = (fit(n_jobs, algorithm) for n_jobs in (1, 2, 5))
    for other in others:
        assert_array_equal(one.codebook_, other.codebook_)


def test_fits_from_several_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        for som in pool.map(fit, [2] * 4):
            assert_array_equal(som.codebook_, fit().codebook_)


def _fit_and_send(queue):
    queue.put(fit(2).codebook_)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_fit_after_a_fork():
    expected, context = fit(2).codebook_, multiprocessing.get_context("fork")
    queue = context.Queue()
    context.Process(target=_fit_and_send, args=[queue], daemon=True).start()
    assert_array_equal(queue.get(timeout=300), expected)


def test_a_new_process_gives_the_same_bits_and_predictions(tmp_path):
    som = SOM().fit(X)
    np.save(tmp_path / "X.npy", X)
    som.save(tmp_path / "old")
    script = """
import numpy as np, somscape
X = np.load("X.npy", mmap_mode="r")
somscape.SOM().fit(X).save("new")
np.save("labels.npy", somscape.load("old").predict(X))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert_array_equal(load(tmp_path / "new").codebook_, som.codebook_)
    assert_array_equal(np.load(tmp_path / "labels.npy"), som.labels_)
    assert_array_equal(pickle.loads(pickle.dumps(som)).predict(X), som.labels_)


def test_work_may_use_the_threads_itself():
    results = in_order(lambda n: sum(in_order(lambda i: i, range(n), 3)), range(2, 40), 3)
    assert list(results) == [n * (n - 1) // 2 for n in range(2, 40)]


def test_a_failure_on_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_order(lambda n: 1 / n, range(-20, 20), 2))
