"""Reads the section LIMS, for judder.image."""

_LEVEL_MAX = const(128 * 1024)  # the range of a float


def read(model, cursor) -> None:
    """Each loudness is a level, as are the `warning` and `danger` of the velocity. A `mask` step is 4 levels."""
    model.floor, model.bursts = cursor.reals(1, 1e-36) + cursor.reals(1, 1)
    # In g: each axis's lowest median, and then each one's highest.
    model.orientation = cursor.numbers("f", 6, -cursor.LARGEST, cursor.LARGEST)
    model.loudest, model.stopped_below, model.warning, model.danger = cursor.numbers("i", 4, -_LEVEL_MAX, _LEVEL_MAX)
    model.glitches, model.stop_learned, model.limits_velocity = cursor.take(3)
    cursor.require(model.glitches <= 3 and (model.bands or not model.limits_velocity))
    model.mode_loudness = cursor.numbers("i", model.modes, -_LEVEL_MAX, _LEVEL_MAX)
    model.mask = cursor.take(2 * len(model.axes) * model.lines)
