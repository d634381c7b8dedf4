import numpy as np
import polars as pl
import pytest
from explored import customers, segmenter
from matplotlib import pyplot
from matplotlib.colors import to_hex

from somscape import SOM, GrowingNeuralGas, Segmenter, plots
from somscape.maps import TrainingCurve
from somscape.plots.style import segment_color

pyplot.switch_backend("agg")
X = np.random.default_rng(0).normal(size=(200, 3))


@pytest.fixture(autouse=True)
def drawn_and_closed():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).draw_without_rendering()
    pyplot.close("all")


def layer(ax, name):
    return next(collection for collection in ax.collections if collection.get_gid() == name)


@pytest.mark.parametrize("lattice", ["hex", "rect"])
def test_the_only_unit_with_rows_is_second_in_the_top_row(lattice):
    som = SOM.from_codebook(np.eye(15), shape=(3, 5), lattice=lattice)
    ax = plots.hits(som, np.eye(15)[[1, 1]], labels=["a", "a"])
    cells = layer(ax, "cells")
    assert cells.get_paths()[cells.get_array().argmax()].contains_point((1, 0))
    assert ax.yaxis_inverted() and [(text.get_text(), text.get_position()) for text in ax.texts] == [
        ("a", (1, 0))
    ]


@pytest.mark.parametrize(
    "model", [SOM(shape=(4, 5)), SOM(shape=(2, 2, 2)), GrowingNeuralGas(max_units=12)], ids=repr
)
def test_each_view_shows_the_maps_own_values_on_the_given_axes(model):
    model.fit(X)
    views = {
        plots.u_matrix: model.u_matrix(),
        plots.p_matrix: model.p_matrix(X),
        plots.u_star_matrix: model.u_star_matrix(X),
        plots.hits: model.hits_,
        plots.errors: model.unit_errors(X),
    }
    for (view, values), ax in zip(views.items(), pyplot.subplots(1, 5)[1], strict=True):
        assert view(model, X, ax=ax) is ax
        np.testing.assert_allclose(layer(ax, "cells").get_array().filled(np.nan), values)
    assert len(pyplot.get_fignums()) == 1


def test_the_sammon_layout_has_the_lattices_edges():
    som = SOM(shape=(3, 3)).fit(X)
    assert len(layer(plots.values(som, range(9), layout="sammon"), "edges").get_segments()) == 16


def test_segments_have_the_pages_colors_and_their_names():
    partition = segmenter().partitions_[4]
    ax = plots.segments(segmenter(), n_segments=4)
    assert [to_hex(color) for color in layer(ax, "cells").get_facecolor()] == list(
        map(segment_color, partition.units)
    )
    assert [text.get_text().split()[0] for text in ax.texts] == ["0", "1", "2", "3"]


def test_planes_are_in_the_columns_own_units_and_categories_are_shares():
    rows, filled = customers().with_columns(unit=segmenter().units_), segmenter().hits_ > 0
    means = rows.group_by("unit").agg(pl.col("price").mean(), (pl.col("shop") == "depot").mean()).sort("unit")
    np.testing.assert_allclose(
        layer(plots.plane(segmenter(), "price"), "cells").get_array()[filled], means["price"]
    )
    np.testing.assert_allclose(
        layer(plots.plane(segmenter(), "shop", "depot"), "cells").get_array()[filled], means["shop"]
    )
    assert {text.get_text() for text in plots.plane(segmenter(), "shop").get_legend().get_texts()} == {
        "depot",
        "corner",
    }
    assert [ax.get_title() for ax in plots.planes(segmenter(), ["day", "items"])] == ["day", "items"]


def test_a_constants_plane_shows_its_value():
    ax = plots.plane(SOM.from_codebook([[0, 42.5], [1, 42.5]], shape=2), 1)
    assert ax.child_axes[0].get_xticks().tolist() == [42.5]


def test_the_charts_add_up_to_the_table():
    assert sum(bar.get_height() for bar in plots.over_time(segmenter(), "day").patches) == 600
    dots = [
        line.get_xdata()[0]
        for line in plots.outcomes(segmenter(), "kind", "daily").lines
        if line.get_marker() == "o"
    ]
    assert dots == [0, 1, 0]
    axes = plots.profiles(segmenter(), ["visits"])
    assert axes.shape == (1, 3) and sum(bar.get_height() for bar in axes[0, 0].patches) == pytest.approx(2)


def test_the_training_curve_is_the_recorded_one():
    curve = TrainingCurve()
    SOM(shape=(3, 3), epochs=4).fit(X, callbacks=[curve])
    assert plots.training_curve(curve, label="run").lines[0].get_ydata().tolist() == curve.errors


def test_dollar_signs_in_a_table_are_not_mathematics():
    name = r"$\nonsense{$"
    fitted = Segmenter(2).fit(pl.DataFrame({name: [name + "a", name + "b"] * 20, "x": [0.5, 9.5] * 20}))
    for ax in plots.segments(fitted), plots.plane(fitted, name), plots.profiles(fitted)[0, 0]:
        ax.figure.draw_without_rendering()
    assert plots.plane(fitted, name).get_title() == r"\$\nonsense{\$"


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.plane(segmenter(), "prize"), "Did you mean 'price'"),
        (lambda: plots.plane(segmenter(), "shop", "mall"), "no level 'mall'"),
        (lambda: plots.outcomes(segmenter(), "price"), "outcomes are: kind = bulk"),
        (lambda: plots.segments(segmenter(), n_segments=99), "n_segments must be one of"),
        (lambda: plots.segments(SOM().fit(X)), "needs a fitted Segmenter"),
        (lambda: plots.p_matrix(SOM().fit(X)), "needs the rows"),
        (lambda: plots.u_matrix(SOM()), "not fitted"),
        (lambda: plots.values(segmenter(), [1, 2]), "each of the 54 units"),
        (lambda: plots.planes(segmenter(), ax=pyplot.subplots()[1]), "but ax has 1"),
        (lambda: plots.training_curve(TrainingCurve()), "curve is empty"),
    ],
)
def test_a_mistake_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
