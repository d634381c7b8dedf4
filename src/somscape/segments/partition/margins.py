"""How near each row is to another segment."""

import numpy as np

from somscape.arrays import Array
from somscape.engines import Search
from somscape.maps import Map


def runners_up(fitted: Map, rows: Array, units: Array, groups: Array) -> tuple[Array, Array]:
    """Each row's nearest unit outside its own group, and its margin; -1 and NaN if there is none.

    `units` has each row's own unit, and `groups` each unit's group. The margin is 1 less the ratio of the two
    distances: 0 on a border, and 1 on the row's own unit.
    """
    rivals = np.full(len(rows), -1)
    for group in np.unique(groups[units[units >= 0]]) if groups.max() else ():
        own = np.flatnonzero((groups[units] == group) & (units >= 0))
        others = np.flatnonzero(groups != group)
        rivals[own] = others[Search(fitted.codebook_[others], fitted.metric_).find(rows[own]).winners]
    near, far = (fitted.metric_.distances(rows, fitted.codebook_, each) for each in (units, rivals))
    return rivals, (1 - near / np.maximum(far, np.finfo(float).tiny).clip(near)).clip(0, 1)
