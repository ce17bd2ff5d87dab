"""Finding the rows that make up the bulk of each group, when nearly half may be wrong."""

from dataclasses import replace

import numpy as np

from outlier_checks.methods.robust.fit import Cloud, at, fit_rows, lowest, squared_lengths
from outlier_checks.methods.robust.growth import NEAR, grow
from outlier_checks.units import BoolArray, FloatArray

SAMPLE = 1_000
"""The search looks at this many rows of a group, or at `_SAMPLE_PER_COLUMN` per column if that is more."""
_SAMPLE_PER_COLUMN = 20
_CONCENTRATIONS = 3
_DIRECTIONS = 6
_TURNS = 6
_PROBES = 10
_CLUSTER_RADII = 10


def find_bulk(cloud: Cloud, level: float, starts: int) -> BoolArray:
    """The rows to fit. A sample only supplies the start: the fit then grows over all rows."""
    sample = _sample(cloud)
    kept = _without_cluster(sample, grow(sample, _tightest_majority(sample, starts), level), level)
    if sample is cloud:
        return kept
    fit = fit_rows(sample, kept)
    return grow(cloud, cloud.real & (fit.ratios(cloud) <= fit.critical(NEAR)), level)


def _sample(cloud: Cloud) -> Cloud:
    """Evenly spaced rows. They are sorted by value, so their order in the table plays no part."""
    limit = max(SAMPLE, _SAMPLE_PER_COLUMN * cloud.columns)
    if cloud.size.max() <= limit:
        return cloud
    size = np.minimum(cloud.size, limit)
    picks = np.minimum((np.arange(limit) + 0.5) * (cloud.size / size)[:, None], cloud.size[:, None] - 1).astype(np.intp)
    return replace(cloud, values=np.take_along_axis(cloud.values, picks[:, None], axis=2), size=size)


def _tightest_majority(cloud: Cloud, starts: int) -> BoolArray:
    """Least trimmed squares, or the minimum covariance determinant, by concentration steps from several starts.

    One start is the rows nearest the medians. The others are as few random rows as define a fit.
    """
    groups, tries = np.arange(len(cloud.size)), starts + 1
    draws = np.random.default_rng(0).random((starts, cloud.values.shape[2]))
    tried = cloud.take(groups.repeat(tries))
    real = tried.real
    kept = lowest(np.tile(np.vstack([draws[:1], draws]), (len(groups), 1)), real, np.full(len(real), cloud.columns + 1))
    kept[::tries] = lowest(squared_lengths(cloud.values), cloud.real, cloud.majority)
    kept, volume = _concentrate(tried, kept, real)
    return kept[groups * tries + volume.reshape(-1, tries).argmin(axis=1)]


def _concentrate(cloud: Cloud, kept: BoolArray, among: BoolArray) -> tuple[BoolArray, FloatArray]:
    """Refit a few times to the majority nearest the fit. Returns it, and the logarithm of the volume it fills."""
    for _ in range(_CONCENTRATIONS):
        fit = fit_rows(cloud, kept)
        distance, _ = fit.measure(cloud)
        kept = lowest(distance, among, cloud.majority)
    variance = np.where(kept, distance, 0).sum(axis=1) / kept.sum(axis=1) + 1e-30
    scales = np.log(variance)[:, None] / 2 - np.log(abs(np.diagonal(fit.whitening, axis1=1, axis2=2)))
    return kept, scales[:, -1] if cloud.is_regression else scales.sum(axis=1)


def _without_cluster(cloud: Cloud, kept: BoolArray, level: float) -> BoolArray:
    """A dense cluster of bad rows can be part of the tightest majority.

    So start again without each likely place: the densest spot, then either side of the most skewed direction.
    """
    suspect = _densest(cloud, kept)
    kept = _restart(cloud, kept, suspect, cloud.real & ~suspect, level)
    position = _most_skewed(fit_rows(cloud, kept).whiten(cloud) * kept[:, None], kept)
    for side in (position < 0, position > 0):
        # Among the kept rows only, since half of them and a rejected cluster would make a majority too.
        kept = _restart(cloud, kept, kept & side, kept & ~side, level)
    return kept


def _restart(cloud: Cloud, kept: BoolArray, suspect: BoolArray, others: BoolArray, level: float) -> BoolArray:
    """A fit that starts among `others`, where it goes on to reject any suspect. Elsewhere `kept`."""
    groups = np.flatnonzero((others.sum(axis=1) >= cloud.majority) & (kept & others).any(axis=1))
    part = cloud.take(groups)
    rival = grow(part, _concentrate(part, (kept & others)[groups], others[groups])[0], level)
    fit = fit_rows(part, rival)
    wins = (suspect[groups] & ~rival & (fit.ratios(part) > fit.critical(level))).any(axis=1)
    best = kept.copy()
    best[groups[wins]] = rival[wins]
    return best


def _densest(cloud: Cloud, kept: BoolArray) -> BoolArray:
    """The kept rows around the probe row whose neighbours are closest, but never so many that no majority is left."""
    ranks = ((np.arange(_PROBES) + 0.5) / _PROBES * kept.sum(axis=1)[:, None]).astype(np.intp)
    probes = np.take_along_axis(np.argsort(~kept, axis=1, kind="stable"), ranks, axis=1)
    centers = np.take_along_axis(cloud.values, probes[:, None], axis=2)
    distances = np.where(kept, 0, np.inf)[:, None].repeat(_PROBES, axis=1)
    for column in range(cloud.columns):
        distances += (cloud.values[:, None, column] - centers[:, column, :, None]) ** 2
    radii = at(np.sort(distances, axis=2), cloud.size[:, None] // _PROBES + 1)
    nearest = distances[np.arange(len(kept)), radii.argmin(axis=1)]
    within = nearest <= _CLUSTER_RADII**2 * radii.min(axis=1)[:, None]
    return within & lowest(nearest, kept, cloud.size - cloud.majority)


def _most_skewed(white: FloatArray, kept: BoolArray) -> FloatArray:
    """Each row's position along the direction with the largest third moment, sought from rows near and far."""
    by_distance = np.argsort(np.where(kept, squared_lengths(white), np.inf), axis=1, kind="stable")
    ranks = (np.linspace(0, 1, _DIRECTIONS) ** 0.5 * (kept.sum(axis=1)[:, None] - 1)).astype(np.intp)
    seeds = np.take_along_axis(by_distance, ranks, axis=1)
    directions = np.take_along_axis(white, seeds[:, None], axis=2).swapaxes(1, 2)
    for _ in range(_TURNS):
        directions = (directions @ white) ** 2 @ white.swapaxes(1, 2)
        directions /= np.linalg.norm(directions, axis=2, keepdims=True) + np.finfo(float).tiny
    positions = directions @ white
    return positions[np.arange(len(white)), np.einsum("gdr,gdr->gd", positions**2, positions).argmax(axis=1)]
