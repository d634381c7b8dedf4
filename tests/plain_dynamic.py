"""The dynamic maps as their papers write them, for the fast ones to be compared with.

Each is a generator that yields its state after every row. Units are kept in dicts, by serial number.
"""

from itertools import combinations

import numpy as np
from plain_som import distances, pull


def ranked(x, vectors, units=None):
    """The units, nearest first, and their distances."""
    units = list(vectors if units is None else units)
    gaps = dict(zip(units, distances(x, np.array([vectors[unit] for unit in units])), strict=True))
    return sorted(units, key=gaps.get), gaps


def move(vectors, unit, x, rate):
    vectors[unit] = vectors[unit] + rate * np.nan_to_num(x - vectors[unit])


def neighbors(edges, unit):
    return sorted(other for edge in edges if unit in edge for other in edge if other != unit)


def gas(rows, max_units, interval, winner_rate, neighbor_rate, max_age, relief, decay, patience):
    vectors, errors, used = dict.fromkeys((0, 1), rows[0]), dict.fromkeys((0, 1), 0.0), {0: 0, 1: 0}
    ages, born = {frozenset((0, 1)): 0}, 2
    for step, x in enumerate(rows, 1):
        (winner, runner_up, *_), gaps = ranked(x, vectors)
        ages = {edge: age + (winner in edge) for edge, age in ages.items()}
        errors[winner] += gaps[winner] ** 2
        move(vectors, winner, x, winner_rate)
        for unit in neighbors(ages, winner):
            move(vectors, unit, x, neighbor_rate)
        ages[frozenset((winner, runner_up))] = 0
        used[winner] = used[runner_up] = step
        ages = {edge: age for edge, age in ages.items() if age <= max_age}
        if step % interval == 0 and patience:
            ages = {
                e: age for e, age in ages.items() if all(step - used[u] <= patience * max_units for u in e)
            }
        vectors = {unit: vector for unit, vector in vectors.items() if neighbors(ages, unit)}
        if step % interval == 0 and len(vectors) < max_units:
            q = max(vectors, key=errors.get)
            f = max(neighbors(ages, q), key=errors.get)
            del ages[frozenset((q, f))]
            ages[frozenset((q, born))] = ages[frozenset((f, born))] = 0
            errors[q], errors[f] = errors[q] * relief, errors[f] * relief
            vectors[born], errors[born], used[born] = (vectors[q] + vectors[f]) / 2, errors[q], step
            born += 1
        errors = {unit: errors[unit] * (1 - decay) for unit in vectors}
        yield vectors, set(ages), errors


def edges_of(simplices):
    return {frozenset(pair) for simplex in simplices for pair in combinations(simplex, 2)}


def mean_lengths(vectors, simplices):
    edges = edges_of(simplices)
    return {
        unit: np.mean([np.linalg.norm(vectors[other] - vector) for other in neighbors(edges, unit)])
        for unit, vector in vectors.items()
    }


def without_the_sparsest(vectors, simplices, counters, dimension, min_density):
    lengths = mean_lengths(vectors, simplices)
    volume, hits = sum(length**dimension for length in lengths.values()), sum(counters.values())
    median = sorted(lengths.values())[len(lengths) // 2]
    densities = {
        u: counters[u] / hits / lengths[u] ** dimension for u in vectors if lengths[u] > 1.25 * median
    }
    sparse = [unit for unit in densities if densities[unit] * volume < min_density]
    doomed = min(sparse, key=densities.get, default=None)
    return {simplex for simplex in simplices if doomed not in simplex} or simplices


def cells(rows, max_units, dimension, steps, interval, winner_rate, neighbor_rate, decay, min_density):
    born = dimension + 1
    vectors, counters = dict.fromkeys(range(born), rows[0]), dict.fromkeys(range(born), 0.0)
    simplices = {frozenset(vectors)}
    for step, x in enumerate(rows, 1):
        winner = ranked(x, vectors)[0][0]
        move(vectors, winner, x, winner_rate)
        for unit in neighbors(edges_of(simplices), winner):
            move(vectors, unit, x, neighbor_rate)
        counters = {unit: (counters[unit] + (unit == winner)) * (1 - decay) for unit in vectors}
        if step % interval == 0 and step >= 0.6 * steps:
            simplices = without_the_sparsest(vectors, simplices, counters, dimension, min_density)
            vectors = {unit: vectors[unit] for unit in sorted(frozenset.union(*simplices))}
        if step % interval == 0 and len(vectors) < max_units:
            q, before = max(vectors, key=counters.get), mean_lengths(vectors, simplices)
            f = max(neighbors(edges_of(simplices), q), key=lambda u: np.linalg.norm(vectors[u] - vectors[q]))
            split = {simplex for simplex in simplices if {q, f} <= simplex}
            simplices = simplices - split | {simplex - {end} | {born} for simplex in split for end in (q, f)}
            vectors[born], counters[born] = (vectors[q] + vectors[f]) / 2, 0.0
            after = mean_lengths(vectors, simplices)
            for unit in neighbors(edges_of(simplices), born):
                handed = counters[unit] * np.clip(1 - (after[unit] / before[unit]) ** dimension, 0, 1)
                counters[unit], counters[born] = counters[unit] - handed, counters[born] + handed
            born += 1
        yield vectors, simplices, {unit: counters[unit] for unit in vectors}


def descend(x, vectors, children, favored=0):
    node = 0
    while node in children:
        node = ranked(x, vectors, np.roll(children[node], -favored).tolist())[0][0]
    return node


def tree(rows, rates, max_units, fanout, threshold, radius):
    vectors, children, lines, hits = {0: rows[0]}, {}, {0: {0}}, {0: 0}
    for step, (x, rate) in enumerate(zip(rows, rates, strict=True)):
        winner = descend(x, vectors, children, step % fanout)
        for leaf in hits:
            factor = pull(np.float64(max(len(lines[leaf] ^ lines[winner]) - 1, 0)), radius, "gaussian")
            move(vectors, leaf, x, rate * factor if factor >= 1e-3 else 0)
        hits[winner] += 1
        if hits[winner] >= threshold and len(hits) + fanout - 1 <= max_units:
            children[winner] = range(len(vectors), len(vectors) + fanout)
            for child in children[winner]:
                vectors[child], lines[child], hits[child] = vectors[winner], lines[winner] | {child}, 0
            del hits[winner]
        yield vectors, children


def multilayer(rows, lattice_distances, rates, radii):
    """`rates` and `radii` have a row for each layer and a column for each step."""
    layers = [np.tile(rows[0], (len(m), 1)) for m in lattice_distances]
    for step, x in enumerate(rows):
        for codebook, m, rate, radius in zip(layers, lattice_distances, rates, radii, strict=True):
            winner = distances(x, codebook).argmin()
            codebook += (
                rate[step] * pull(m[winner], radius[step], "gaussian")[:, None] * np.nan_to_num(x - codebook)
            )
            x = codebook[winner]
        yield layers
