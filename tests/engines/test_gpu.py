"""The GPU pass against the CPU pass: on a card if there is one, and else in Triton's interpreter."""

import gc
import os
import subprocess
import sys
import sysconfig
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from somscape import SOM, Segmenter
from somscape.engines import ArraySource, Engine, Metric, Search, Totals, Want, backends
from somscape.maps.lattice import Lattice
from somscape.maps.smoothing import smooth
from somscape.tables import Encoding, as_table

EVERYTHING = Want(sums=True, errors=True, pairs=True, winners=True, distances=True)

# The interpreter computes with NumPy, which warns of the infinities that a card takes in silence.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:triton")


@pytest.fixture(scope="module", autouse=True)
def torch():
    need = import_module if os.environ.get("CI") == "true" else pytest.importorskip
    torch = need("torch")
    with pytest.MonkeyPatch.context() as patch:
        if not torch.cuda.is_available():
            patch.setenv("TRITON_INTERPRET", "1")  # Triton reads it on import.
        need("triton")
        yield torch


@pytest.fixture
def card():
    return import_module("somscape.engines.cuda")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def with_missing(rows, rng):
    rows = np.where(rng.random(rows.shape) < 0.25, np.nan, rows).astype(rows.dtype)
    rows[3] = np.nan
    return rows


def assert_same_pass(source, codebook, metric=None, want=EVERYTHING):
    search = Search(codebook, metric, np.arange(len(codebook))[::-1])
    cpu, gpu = (Engine(1, device).scan(source, search, want) for device in ("cpu", "cuda"))
    assert_array_equal(gpu.winners, cpu.winners, strict=True)
    for name in ("hits", "sums", "observed", "error", "squared_error", "distances"):
        ours, theirs = getattr(gpu, name), getattr(cpu, name)
        assert (ours is None) == (theirs is None)
        if ours is not None:
            assert_allclose(
                ours, theirs, rtol=1e-9, atol=1e-13 * np.nanmax(abs(theirs)), err_msg=name, strict=True
            )
    if want.pairs:
        assert_allclose(gpu.pairs.toarray(), cpu.pairs.toarray())


def screened(rows, codebook):
    """What the tensor cores make of each row, before float64 has its say."""
    card, search = import_module("somscape.engines.cuda"), import_module("somscape.engines.cuda_search")
    source = ArraySource(rows)
    device = card.device_for(source)
    return (
        search.CudaSearch(Search(codebook), device)
        .screen(next(card.blocks(source, device)), False)[0]
        .cpu()
        .numpy()
    )


def without_interpreter(*arguments):
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    environment["CUDA_VISIBLE_DEVICES"] = ""
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("name", ["euclidean", "cityblock", "chebyshev", "cosine"])
def test_every_metric_with_weights_on_rows_and_columns(name, gaps, rng):
    rows, codebook = rng.normal(size=(70, 6)).astype(np.float32), rng.normal(size=(7, 6))
    if gaps:
        rows[::2, 1] = rows[::3, 4] = rows[3] = np.nan
    source = ArraySource(rows, rng.integers(3, size=70) / 2)
    assert_same_pass(source, codebook, Metric(name, np.array([1, 0.2, 3, 0, 1, 7])))


@pytest.mark.parametrize(
    ("features", "gaps"), [(1, False), (34, False), (60, False), (90, False), (5, True), (70, True)]
)
def test_any_number_of_columns(features, gaps, rng):
    rows, codebook = rng.normal(size=(70, features)), rng.normal(size=(6, features))
    source = ArraySource(with_missing(rows, rng) if gaps else rows)
    assert_same_pass(source, codebook, want=Want(sums=True, winners=True))


@pytest.mark.parametrize("units", [1, 2, 65])
def test_any_number_of_units(units, rng):
    assert_same_pass(ArraySource(rng.normal(size=(40, 2))), rng.normal(size=(units, 2)))


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("features", [8, 34, 100])
def test_the_tensor_cores_decide_nearly_all_ordinary_rows(features, gaps, rng):
    rows, codebook = 5 + rng.normal(size=(128, features)), 5 + rng.normal(size=(300, features))
    rows = with_missing(rows, rng) if gaps else rows
    winners, truth = screened(rows, codebook), Search(codebook).find(rows).winners
    assert (winners >= 0).mean() > 0.95
    assert_array_equal(winners[winners >= 0], truth[winners >= 0])


def near_ties(rng):
    codebook = rng.normal(size=(300, 4))
    nearest = cdist(codebook[:48], codebook).argsort(1)[:, 1]
    return codebook[:48] + (codebook[nearest] - codebook[:48]) * (
        0.5 + rng.normal(0, 1e-9, (48, 1))
    ), codebook


def two_tight_clusters(rng):
    return [rng.normal(size=(count, 3)) + rng.choice([-1e4, 1e4], (count, 1)) for count in (40, 100)]


HARD = {
    "near ties": near_ties,
    "two tight clusters": two_tight_clusters,
    "past float32": lambda rng: (np.array([[1e8 + 0.9]]), np.array([[1e8], [1e8 + 1]])),
    "float32": lambda rng: (np.float32([[10000.75]]), np.array([[10000.0], [10001.0]])),
    "huge": lambda rng: (1e30 * rng.normal(size=(40, 3)), 1e30 * rng.normal(size=(20, 3))),
    "tiny": lambda rng: (1e-30 * rng.normal(size=(40, 3)), 1e-30 * rng.normal(size=(20, 3))),
    "wild rows": lambda rng: (
        rng.normal(size=(40, 3)) * np.logspace(0, 9, 40)[:, None],
        rng.normal(size=(20, 3)),
    ),
    "a wild unit": lambda rng: (rng.normal(size=(40, 3)), np.vstack([rng.normal(size=(20, 3)), [1e9, 0, 0]])),
    "identical units": lambda rng: (rng.normal(size=(40, 3)), np.tile(rng.normal(size=(32, 3)), (10, 1))),
    "all units equal": lambda rng: (rng.normal(size=(20, 3)), np.ones((70, 3))),
    "whole numbers": lambda rng: (rng.integers(4, size=(40, 3)), rng.integers(4, size=(30, 3)) * 1.0),
}


@pytest.mark.parametrize("case", HARD)
def test_winners_and_runners_up_are_exact_where_rounding_could_mislead(case, rng, card):
    rows, codebook = HARD[case](rng)
    source = ArraySource(rows)
    device = card.device_for(source)
    search = import_module("somscape.engines.cuda_search").CudaSearch(Search(codebook), device)
    block, ranks = next(card.blocks(source, device)), cdist(rows, codebook).argsort(1, kind="stable")
    assert search.find(block, False)[0].tolist() == ranks[:, 0].tolist()
    assert [found.tolist() for found in search.find(block, True)] == ranks[:, :2].T.tolist()


def test_zero_vectors_under_the_cosine(rng):
    rows, codebook, metric = rng.normal(size=(20, 3)), rng.normal(size=(4, 3)), Metric("cosine", np.ones(3))
    rows[2] = 0
    assert_same_pass(ArraySource(rows), codebook, metric)
    codebook[1] = 0
    assert_same_pass(ArraySource(rows), codebook, metric)


def test_a_crowded_unit_is_added_up_in_pieces(rng):
    assert_same_pass(
        ArraySource(rng.normal(size=(700, 20))), np.zeros((1, 20)), want=Want(sums=True, winners=True)
    )


class Counted(ArraySource):
    reads = 0

    def rows(self, start, stop):
        self.reads += 1
        return super().rows(start, stop)


@pytest.mark.parametrize(("room", "reads"), [(0, 6), (2, 4), (3, 3)])
def test_blocks_stay_on_the_card_while_there_is_room(room, reads, card, monkeypatch, rng):
    rows, search = rng.normal(size=(50, 3)), Search(rng.normal(size=(4, 3)))
    rows[25, 1] = np.nan
    monkeypatch.setattr(card, "BLOCK_ROWS", 20)
    roomy = Engine(1, "cuda").scan(ArraySource(rows), search, Want(sums=True))
    free = iter([np.inf] * room)
    monkeypatch.setattr(card, "free_bytes", lambda _: next(free, 0))
    source = Counted(rows)
    for _ in range(2):
        assert_array_equal(Engine(1, "cuda").scan(source, search, Want(sums=True)).sums, roomy.sums)
    assert source.reads == reads
    assert_same_pass(source, search.codebook)


def test_a_fit_leaves_nothing_on_the_card(card, rng):
    gc.collect()
    before = len(card._kept)
    SOM((2, 2), epochs=2, device="cuda").fit(rng.normal(size=(30, 2)))
    gc.collect()
    assert len(card._kept) == before


@pytest.mark.parametrize(
    "options",
    [
        {"shape": (3, 4), "algorithm": "auto", "holdout": 0.2},
        {"shape": (4, 3), "lattice": "rect", "wrap": "torus", "neighborhood": "bubble"},
        {"shape": (2, 2, 3), "lattice": "rect"},
        {"shape": 8, "wrap": "cylinder", "metric": "cosine"},
    ],
)
def test_the_map_is_that_of_the_cpu(options, rng):
    rows = rng.normal(size=(60, 3)).astype(np.float32)
    cpu, gpu = (
        SOM(**{"algorithm": "batch"} | options, epochs=3, device=name).fit(rows) for name in ("cpu", "cuda")
    )
    assert_allclose(gpu.codebook_, cpu.codebook_, atol=1e-12)
    assert_array_equal(gpu.labels_, cpu.labels_, strict=True)
    assert_array_equal(gpu.hits_, cpu.hits_, strict=True)


@pytest.fixture
def fetched(torch, monkeypatch):
    """The shapes of the tensors that come to the host. As on a card, NumPy cannot read one by itself."""
    shapes, numpy = [], torch.Tensor.numpy

    def counted(tensor):
        if "somscape" in sys._getframe(1).f_globals["__name__"]:
            shapes.append(tuple(tensor.shape))
        return numpy(tensor)

    monkeypatch.setattr(torch.Tensor, "numpy", counted)
    monkeypatch.setattr(torch.Tensor, "__array__", lambda *_, **__: pytest.fail("NumPy was given a tensor."))
    return shapes


@pytest.mark.parametrize(
    "options",
    [
        {"shape": (6, 5), "radius": (3, 0.5)},
        {
            "shape": (2, 3, 2),
            "algorithm": "batch",
            "neighborhood": "bubble",
            "radius": 0.5,
            "start": "random",
        },
    ],
)
def test_an_epoch_brings_neither_totals_nor_the_codebook_to_the_host(options, fetched, rng):
    rows = with_missing(rng.normal(size=(40, 3)), rng)
    cpu = SOM(epochs=4, **options).fit(rows)
    so_far = []
    gpu = SOM(epochs=4, device="cuda", **options).fit(
        rows, callbacks=[lambda _: so_far.append(fetched.copy())]
    )
    assert so_far[0] == so_far[-1]
    assert [shape for shape in fetched if len(shape) > 1] == [cpu.codebook_.shape]
    assert_allclose(gpu.codebook_, cpu.codebook_, atol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_wide_rows_are_sampled_and_projected_on_the_card(metric, torch, card, fetched, rng):
    rows = rng.normal(size=(24, 66))
    rows[5, :9] = rows[7] = np.nan
    rows[9] *= 1e4
    weights = rng.integers(3, size=24) / 2
    weights[9] = 1
    options = {"shape": (2, 3), "epochs": 14, "metric": metric, "holdout": 0.1}
    tensor = torch.tensor(rows, device=card.device_for(None))
    frames = []
    for given, device in ((rows, "cpu"), (tensor, "cuda")):
        SOM(device=device, **options).fit(
            given, sample_weight=weights, callbacks=[lambda frame: frames.append(frame.codebook) or True]
        )
    assert_allclose(frames[1], frames[0], atol=1e-9)
    assert fetched.count(rows.shape) == 1  # For the principal components


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize(
    "form", [((600,),), ((6, 7), "hex", "torus"), ((3, 520), "hex"), ((5, 3, 6), "rect", "cylinder")]
)
def test_tensors_are_smoothed_as_arrays_are(form, step, torch, card, fetched, rng):
    target = Lattice.of(*form)
    source = target.coarser(step)
    sums, observed, codebook = rng.random((3, source.n_units, 2))
    observed[:, 1] = 0

    def smoothed(place):
        totals = Totals(None, place(sums), place(observed))
        return smooth(totals, source, target, 1.5, "gaussian", place(codebook))

    on_card = smoothed(lambda values: torch.tensor(values, device=card.device_for(None)))
    assert_allclose(on_card.cpu().numpy(), smoothed(np.asarray), rtol=1e-12)


def test_a_checkpoint_passes_between_the_devices(tmp_path, fetched, rng):
    def killed(frame):
        raise KeyboardInterrupt

    rows = rng.normal(size=(30, 2))
    som = SOM((2, 2), algorithm="batch", epochs=3, checkpoint=tmp_path / "fit")
    whole = som.fit(rows).codebook_
    for first, second in (("cuda", "cpu"), ("cpu", "cuda")):
        with pytest.raises(KeyboardInterrupt):
            som.set_params(device=first).fit(rows, callbacks=[killed])
        assert_allclose(som.set_params(device=second).fit(rows).codebook_, whole, atol=1e-12)


@pytest.fixture
def uploads(card, monkeypatch):
    """The number of rows in each block that is read from an array or a table, to go to the card."""
    counts, send = [], card._send

    def counted(source, start, stop, device):
        if not isinstance(source, card.Reweighted | card.TensorSource):
            counts.append(stop - start)
        return send(source, start, stop, device)

    gc.collect()
    monkeypatch.setattr(card, "_send", counted)
    return counts


@pytest.fixture(params=["synchronous", "distributed"])
def client(request):
    """One worker thread in this process, where its uploads can be counted. The interpreter takes no more."""
    dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
    if request.param == "synchronous":
        with dask.config.set(scheduler="synchronous"):
            yield None
        return
    cluster = distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def assert_freed(card):
    deadline = time.monotonic() + 30  # A worker hears a little later that the source is gone.
    while card._kept and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not card._kept


@pytest.mark.parametrize("options", [{"algorithm": "batch"}, {"algorithm": "auto", "holdout": 0.2}])
def test_a_fit_uploads_each_partition_once_and_frees_it(options, client, uploads, card, rng):
    rows = rng.normal(size=(50, 2))
    array = import_module("dask.array").from_array(rows, ((30, 0, 20), 2))
    som = SOM((2, 2), epochs=3, device="cuda", **options).fit(array)
    assert sorted(uploads) == [20, 30]
    assert_freed(card)
    assert_allclose(som.codebook_, SOM((2, 2), epochs=3, **options).fit(rows).codebook_, atol=1e-12)


def test_a_table_on_a_cluster_is_uploaded_once_and_freed(client, uploads, card, rng):
    table = pd.DataFrame(rng.normal(size=(50, 2)), columns=["a", "b"])
    spread = as_table(import_module("dask.dataframe").from_pandas(table, chunksize=30))
    assert spread.is_spread
    source = Encoding.fit(spread, ["a", "b"]).source(spread)
    cpu, gpu = (SOM((2, 2), algorithm="batch", epochs=3, device=name).fit(source) for name in ("cpu", "cuda"))
    assert_array_equal(gpu.labels_, cpu.labels_)
    assert sorted(uploads) == [20, 30]
    del source
    assert_freed(card)


def test_the_same_seed_gives_the_same_bits(rng):
    rows = with_missing(rng.normal(size=(60, 3)), rng)
    first, second = (SOM((2, 3), epochs=3, start="rows", device="cuda").fit(rows) for _ in range(2))
    assert_array_equal(first.codebook_, second.codebook_)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16", "int64"])
def test_a_tensor_gives_the_map_of_its_values(dtype, device, torch, card, rng):
    place = card.device_for(None)
    tensor = (
        torch.tensor(9 * rng.normal(size=(3, 50)), device=place, requires_grad=True)
        .to(getattr(torch, dtype))
        .T
    )
    weights, rows = torch.tensor(rng.random(50), device=place), tensor.detach().double().cpu().numpy().copy()
    som = SOM((2, 2), algorithm="batch", epochs=2, device=device).fit(tensor, sample_weight=weights)
    plain = SOM((2, 2), algorithm="batch", epochs=2).fit(rows, sample_weight=weights.cpu().numpy())
    assert_allclose(som.codebook_, plain.codebook_, atol=1e-12)
    assert_array_equal(som.predict(tensor), plain.labels_)
    assert_array_equal(tensor.detach().double().cpu().numpy(), rows)


def test_a_tensor_on_the_card_is_not_copied(torch, card):
    tensor = torch.rand(10, 3, device=card.device_for(None))
    source = import_module("somscape.engines.tensors").TensorSource(tensor)
    assert next(card.blocks(source, card.device_for(source))).values.data_ptr() == tensor.data_ptr()


def test_a_read_only_memory_map(tmp_path, rng):
    np.save(tmp_path / "rows.npy", rng.normal(size=(30, 2)))
    assert_same_pass(ArraySource(np.load(tmp_path / "rows.npy", mmap_mode="r")), rng.normal(size=(3, 2)))


def test_one_row_of_a_reversed_array(rng):
    assert_same_pass(ArraySource(rng.normal(size=(1, 2))[::-1]), rng.normal(size=(3, 2)))


def test_a_smooth_map_has_ties_that_float64_breaks(rng):
    rows = rng.normal(size=(2000, 12)) * np.logspace(0, -1, 12)
    codebook, rows = SOM((40, 64), radius=40, algorithm="batch", epochs=1).fit(rows).codebook_, rows[:32]
    assert (screened(rows, codebook) < 0).any()
    assert_array_equal(
        SOM.from_codebook(codebook, (40, 64), device="cuda").predict(rows), cdist(rows, codebook).argmin(1)
    )


def test_bad_input_is_named(torch):
    som = SOM.from_codebook([[0.0, 0.0], [1.0, 1.0]], shape=2, device="cuda")
    for rows in (np.float32([[0, 0], [1, -np.inf]]), torch.tensor([[0, 0], [1, 1e200]], dtype=torch.float64)):
        with pytest.raises(ValueError, match="Row 1, column 1"):
            som.predict(rows)
    rows = np.zeros((3000, 2))
    rows[1, 1] = np.inf
    with pytest.raises(ValueError, match="Row 1, column 1"):
        Engine(1, "cuda").sample(ArraySource(rows), 3000, np.random.default_rng(0))
    with pytest.raises(ValueError, match="3 features"):
        som.predict(torch.zeros(2, 3))
    for tensor in (torch.zeros(2), torch.zeros(0, 2), torch.zeros(2, 2, dtype=torch.complex64)):
        with pytest.raises(ValueError, match="dense tensor of real numbers"):
            som.predict(tensor)
    with pytest.raises(ValueError, match="too large to measure"):
        SOM.from_codebook([[1e200, 0], [0, 2e200]], shape=2, device="cuda").predict([[0.0, 0.0]])
    with pytest.raises(ValueError, match="shortcut"):
        SOM(shortcut=True, device="cuda").fit(np.eye(3))


def test_without_a_card_there_is_an_error_and_no_fallback(torch, monkeypatch):
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ValueError, match="'cuda' cannot be used: PyTorch"):
        SOM((2, 2), device="cuda").fit(np.eye(3))
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.raises(ValueError, match=r"somscape\[gpu\]"):
        SOM((2, 2), device="cuda").fit(np.eye(3))


def test_the_correlation_is_refused_also_by_a_map_from_the_cpu(rng):
    rows = rng.normal(size=(20, 3))
    som = SOM((2, 2), metric="correlation", epochs=1).fit(rows).set_params(device="cuda")
    for method in (som.fit, som.predict):
        with pytest.raises(ValueError, match="no correlation metric"):
            method(rows)


@pytest.fixture
def machine(torch, monkeypatch, tmp_path):
    """A machine with an A100, whose compiler and headers are in the folder that is returned."""
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    for name in ("CC", "CPATH", "C_INCLUDE_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (8, 0))
    monkeypatch.setattr(sysconfig, "get_path", lambda *_: str(tmp_path))
    monkeypatch.setattr(backends, "_check_build_tools", backends._check_build_tools.__wrapped__)
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "clang").touch(0o755)
    (tmp_path / "Python.h").touch()
    backends.require_cuda()
    return tmp_path


def test_a_card_before_ampere_is_refused(machine, torch, card, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda card: (8, 0) if card == 1 else (7, 5))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Tesla T4")
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    with pytest.raises(ValueError, match=r"Tesla T4 has compute capability 7\.5.*Ampere"):
        backends.require_cuda()
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    backends.require_cuda()
    with pytest.raises(ValueError, match="Tesla T4"):
        SOM((2, 2), device="cuda").fit(np.eye(3))


@pytest.mark.parametrize(
    ("name", "message"), [("clang", "needs a C compiler"), ("Python.h", "Python.h is not in")]
)
def test_a_missing_build_tool_is_named(name, message, machine):
    (machine / name).unlink()
    with pytest.raises(ValueError, match=message):
        SOM((2, 2), device="cuda").fit(np.eye(3))


def test_the_compiler_is_the_one_that_cc_names(machine, monkeypatch):
    monkeypatch.setenv("CC", "icx")
    with pytest.raises(ValueError, match="'icx' was not found"):
        backends.require_cuda()


def test_the_command_says_that_there_is_no_card(tmp_path):
    (tmp_path / "table.csv").write_text("a,b\n1,2\n3,5\n")
    arguments = "map", tmp_path / "table.csv", "--out", tmp_path / "out", "--device", "cuda"
    result = without_interpreter("-c", "from somscape.cli import main; main()", *arguments)
    assert result.returncode == 1
    assert result.stderr.startswith("error: The device 'cuda' cannot be used")
    assert not (tmp_path / "out").exists()


def test_segments_are_those_of_the_cpu_and_the_model_needs_no_card(rng):
    rows = rng.normal(size=(60, 2)) + rng.choice([-5, 5], (60, 1))
    cpu, gpu = (Segmenter(2, map=SOM((2, 2), epochs=2, device=name)).fit(rows) for name in ("cpu", "cuda"))
    assert_array_equal(gpu.labels_, cpu.labels_)
    assert gpu.map_.device == "cpu"


def test_the_kernels_compile_for_a_card():
    result = without_interpreter(Path(__file__).with_name("compile_for_cuda.py"), "--quick")
    assert result.returncode == 0, result.stderr
    for kernel in ("split", "screen", "settle", "add_rows"):
        assert kernel in result.stdout
