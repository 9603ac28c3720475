"""Ward's hierarchical clustering. Importing SciPy's takes longer than all the rest of a short training."""

import numpy as np

from judder.pipeline.deviations import Labels
from judder_export.arrays import Floats

Singles = np.typing.NDArray[np.float32]


def ward_labels(X: Floats, most: int) -> list[Labels]:
    """Each row's cluster from 0, for one cluster, two, and so on up to `most` or the number of distinct rows."""
    distinct, cluster, sizes = np.unique(X, axis=0, return_inverse=True, return_counts=True)
    names, found = np.arange(len(distinct)), []  # each distinct row's cluster, by the number of one of its rows
    for count, (_, kept, absorbed) in zip(range(len(distinct), 1, -1), sorted(_merges(distinct, sizes)), strict=True):
        if count <= most:
            found.append(np.unique(names, return_inverse=True)[1][cluster.ravel()])
        names[names == names[absorbed]] = names[kept]
    return [np.zeros(len(X), np.intp), *reversed(found)]


def _merges(X: Floats, counts: Labels) -> list[tuple[float, int, int]]:
    """The cost of each merge, and a row of each side. Each row stands for its count of equal ones.

    Two clusters that are each other's cheapest partner stay so whatever else merges, so all such pairs merge at once.
    """
    centres = (X - X.mean(axis=0)).astype(np.float32)  # precise enough to choose partners by, and twice as fast
    sizes, rows = counts.astype(np.float32), np.arange(len(X))
    partner, cost = np.zeros(len(X), np.intp), np.zeros(len(X))
    stale = rows  # the clusters whose partner must be found again
    merges: list[tuple[float, int, int]] = []
    while len(rows) > 1:
        squares = np.vecdot(centres, centres)
        for part in np.array_split(stale, 1 + len(stale) // 100):  # to stay in the cache
            partner[part], cost[part] = _cheapest_partners(centres, squares, sizes, part)
        places = np.arange(len(rows))
        mutual = (partner[partner] == places) & (places < partner)
        kept = places[mutual] if mutual.any() else places[[cost.argmin()]]  # rounding can leave ties with no pair
        absorbed = partner[kept]
        merges += zip(cost[kept].tolist(), rows[kept].tolist(), rows[absorbed].tolist(), strict=True)
        sizes[kept] += sizes[absorbed]
        centres[kept] += (centres[absorbed] - centres[kept]) * (sizes[absorbed] / sizes[kept])[:, None]

        remains = ~np.isin(places, absorbed)
        stale = np.flatnonzero(np.isin(partner, np.r_[kept, absorbed])[remains])
        partner, cost = (remains.cumsum() - 1)[partner[remains]], cost[remains]
        centres, sizes, rows = centres[remains], sizes[remains], rows[remains]
    return merges


def _cheapest_partners(centres: Singles, squares: Singles, sizes: Singles, own: Labels) -> tuple[Labels, Singles]:
    """A merge costs what it adds to the sum of squares within the clusters."""
    costs = -2 * centres[own] @ centres.T
    costs += squares
    costs += squares[own, None]
    costs /= 1 / sizes + 1 / sizes[own, None]
    costs[np.arange(len(own)), own] = np.inf
    partners = costs.argmin(axis=1)
    return partners, costs[np.arange(len(own)), partners]
