import matplotlib
import numpy as np
import pytest
from made_fields import weather

from somscape import SOM, Field, Segmenter, plots

matplotlib.use("Agg")
DATA, KINDS = weather()


@pytest.mark.parametrize("field", [DATA.msl, DATA.msl.sortby("latitude").transpose("time", "longitude", ...)])
def test_a_field_is_drawn_with_north_up_and_its_peak_in_place(field):
    som = SOM((1, 3)).fit(field)
    ax = plots.fields(som)[som.labels_[0]]
    mesh = ax.collections[0]
    assert mesh.get_coordinates().reshape(-1, 2)[mesh.get_array().argmax()].tolist() == [-10, 60]
    assert not ax.yaxis_inverted() and not ax.xaxis_inverted()


def test_the_views_in_time_show_the_timeline():
    seg = Segmenter(3).fit(DATA.msl)
    timeline = seg.timeline()
    assert np.allclose(plots.frequencies(seg).images[0].get_array(), timeline.frequencies()[1])
    assert np.allclose(plots.transitions(seg).images[0].get_array(), timeline.transitions())
    assert [bar.get_width() for bar in plots.persistence(seg).patches] == [4, 4, 4]
    with pytest.raises(ValueError, match="no layer 't'"):
        plots.fields(seg, "t")


def test_pixels_are_drawn_in_place_and_their_spectra_as_curves():
    pixels = Field(np.random.default_rng(0).random((6, 9, 4)), (0, 1))
    som = SOM(3).fit(pixels)
    ax = plots.label_image(som)
    assert np.array_equal(ax.collections[0].get_array(), som.labels_like(pixels)) and ax.yaxis_inverted()
    assert np.allclose(plots.fields(som)[1].lines[1].get_ydata(), som.codebook_[1])
    with pytest.raises(ValueError, match="gridded field"):
        plots.fields(SOM(2).fit([[0.0], [1.0]]))


def charts(ax):
    return [each for each in ax.collections if each.get_gid() == "charts"]


@pytest.mark.parametrize("layout", ["own", "tree"])
def test_a_ray_grows_with_its_column(layout):
    som = SOM.from_codebook([[0.0, 4], [1, 2], [2, 0]], 3)
    rays = [path.vertices for path in charts(plots.stars(som, layout=layout))[0].get_paths()]
    lengths = np.array([np.linalg.norm(ray[1] - ray[0]) for ray in rays])
    assert np.allclose(lengths / lengths.max(), [0, 0.5, 1])


def test_pies_lines_and_the_full_u_matrix():
    rows = np.array([[0.0, 1, 0], [0.1, 1, 0], [5, 0, 5], [5, 0, 5.1]])
    som = SOM((2, 2)).fit(rows)
    assert [text.get_text() for text in plots.pies(som, list("abbb")).get_legend().texts] == ["b", "a"]
    assert len(charts(plots.lines(som))[0].get_segments()) == 4
    assert np.allclose(
        plots.u_matrix(som, full=True).collections[0].get_array(), som.u_matrix(full=True).ravel()
    )
