"""Few enough dimensions to look at."""

from collections.abc import Sequence

import numpy as np

from judder.exploring.profiles import BANDS, MAD, MEAN, VARIANCE, Profile
from judder_export.arrays import Floats


def telling_columns(groups: Sequence[Floats], count: int) -> list[int]:
    """The columns in which the groups differ most for their scatter, each pair of groups counting alike."""
    centres = np.array([np.median(rows, axis=0) for rows in groups])
    scatter = np.array([rows.std(axis=0) for rows in groups])
    gaps = np.abs(centres[:, None] - centres) / (scatter[:, None] + scatter + 1e-30)
    return sorted(np.argsort(-np.log1p(gaps).sum(axis=(0, 1)), kind="stable")[:count].tolist())


def principal_components(profiles: Sequence[Profile]) -> tuple[list[Floats], Floats]:
    """Each recording's windows on the first two components, and the share of the variance that each holds.

    Every feature but the mean takes part, with the same weight however many columns it has.
    """
    blocks = []
    for feature in profiles[0].features:
        if feature == MEAN:
            continue
        rows = np.concatenate([profile.features[feature] for profile in profiles])
        if feature in (MAD, VARIANCE):
            rows = np.log(rows + 1e-3 * rows.mean() + 1e-30)
        rows = rows - rows[0]
        rows -= rows.mean(axis=0)
        # The bands share a unit, so a band that holds only noise is not blown up to the size of the others.
        spread = rows.std() if feature == BANDS else rows.std(axis=0)
        blocks.append(rows / np.where(spread > 0, spread, 1) / np.sqrt(rows.shape[1]))
    X = np.hstack(blocks)
    variances, directions = np.linalg.eigh(X.T @ X)
    points = X @ directions[:, :-3:-1]
    ends = np.cumsum([profile.windows for profile in profiles])
    return np.split(points, ends[:-1]), np.maximum(variances[:-3:-1], 0) / (variances.sum() or 1)
