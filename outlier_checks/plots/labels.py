"""Placing labels so that they cover neither each other nor the outliers."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from outlier_checks.formatting import scalar, show
from outlier_checks.plots.axis import AS_TEXT, FONT_SIZE, LETTER
from outlier_checks.units import FloatArray

Directions = tuple[tuple[int, int], ...]

AROUND: Directions = ((1, 0), (-1, 0), (0, 1), (1, 1), (-1, 1), (0, -1), (1, -1), (-1, -1))
RIGHTWARD: Directions = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0))
LEFTWARD: Directions = tuple((-across, up) for across, up in RIGHTWARD)

_TOUCHING = 8
"""In points: a label further than this from its outlier gets a pointer."""


class Label(NamedTuple):
    """Text for a spot given in shares of the axes, with the places to try around it, best first.

    An essential label may cover outliers if it must. Any other is then left out.
    """

    text: str
    x: float
    y: float
    colour: str
    directions: Directions
    distances: tuple[int, ...]
    is_essential: bool = True
    has_pointer: bool = False


def brief(value: Any, digits: int = 6) -> str:
    """A value next to an axis that already tells the time zone."""
    value = scalar(value)
    if isinstance(value, pd.Timestamp):
        value = value.tz_localize(None)
    elif isinstance(value, pd.Timedelta) and digits <= 6 and abs(value) >= pd.Timedelta(100, "s"):
        value = value.round("s")
    return show(value, digits).removeprefix("0 days ")


def place(ax: Axes, labels: list[Label], points: FloatArray) -> None:
    """Each label takes the first free place, in the order given."""
    size = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    points, taken = points * size, list[Bbox]()
    for label in labels:
        anchor, lines = np.array([label.x, label.y]) * size, label.text.splitlines()
        extent = np.array([max(map(len, lines)) * LETTER * 0.95, len(lines) * FONT_SIZE * 1.2])
        options = []
        for distance in label.distances:
            for direction in map(np.array, label.directions):
                offset = direction * [min(distance, _TOUCHING) if direction[1] else distance, distance]
                box = Bbox.from_bounds(*(anchor + offset + (direction - 1) * extent / 2), *extent)
                pointer = Bbox([anchor, anchor + offset])
                covers = box.padded(3).count_contains(points) > 0
                is_inside = min(box.min) >= -2 and max(box.max - size) <= 2
                is_free = not box.padded(2).count_overlaps(taken) and not pointer.count_overlaps(taken)
                if is_inside and is_free and (label.is_essential or not covers):
                    options.append((covers, direction, offset, [box, pointer]))
        if options:
            _, direction, offset, boxes = min(options, key=lambda option: option[0])
            taken += boxes
            _write(ax, label, direction, offset)


def _write(ax: Axes, label: Label, direction: FloatArray, offset: FloatArray) -> None:
    pointer = {"arrowstyle": "-", "color": label.colour, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 3}
    needs_pointer = abs(offset).max() > _TOUCHING and label.has_pointer
    ax.annotate(
        label.text,
        (label.x, label.y),
        tuple(offset),
        "axes fraction",
        "offset points",
        pointer | {"relpos": (1 - direction) / 2} if needs_pointer else None,
        ha=("right", "center", "left")[direction[0] + 1],
        va=("top", "center", "bottom")[direction[1] + 1],
        color=label.colour,
        fontsize=FONT_SIZE,
        bbox={"boxstyle": "round,pad=0.12", "facecolor": "white", "alpha": 0.8, "linewidth": 0},
        zorder=6,
        in_layout=False,
        **AS_TEXT,
    )
