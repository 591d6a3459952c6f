"""New distributions from old: conditionals, marginals, and sums of independent variables."""

from dataclasses import replace

import numpy as np

from neurobayes.errors import InputError
from neurobayes.ssp import columns, fourier, grids, phases, readouts
from neurobayes.ssp.distribution import Distribution
from neurobayes.ssp.fitting import MAX_LATTICE
from neurobayes.ssp.kernel import lattice_up_to
from neurobayes.ssp.quadrature import nodes
from neurobayes.ssp.series import Series
from neurobayes.ssp.space import SSPSpace
from neurobayes.ssp.summary import Summary
from neurobayes.ssp.tail import Bell, Tail

PROJECTED_POINTS = 2**18, 2**15  # that stand for a density in up to three columns, and in more
NEGLIGIBLE = 1e-4  # size of a coefficient that is dropped from a projection
LEAST_SLICE = 1e-3  # of the uniform density; a thinner slice is only the readout's ripple
NEAR = 1.0  # length scales within which a condition must have a row


def conditional(
    model: Distribution,
    rows: Summary | None,
    given: list[int],
    values: np.ndarray,
    names: np.ndarray | None,
) -> tuple[Distribution, Summary | None]:
    """The distribution of the other columns where `given` have `values`, and the rows near it."""
    scales, near = model.length_scale[given], None
    reach = scales * NEAR * np.sqrt(len(given))
    if rows is not None:
        near = (np.abs(rows.points[:, given] - values) <= reach).all(axis=1)
    result = _slice(model, given, values) if near is None or near.any() else None
    if result is not None:
        return result, None if rows is None or near is None else rows.select(near)
    asked, held = [], []
    for column, value, gap in zip(given, values, 2 * reach, strict=True):
        seen = _likely_values(model, column) if rows is None else rows.points[:, column]
        asked.append(f"{columns.label(column, names)} = {value:.12g}")
        held.append(f"{columns.label(column, names)} has data {columns.ranges(seen, gap)}")
    raise InputError(f"too little data near {', '.join(asked)} to condition on: {'; '.join(held)}")


def _likely_values(model: Distribution, column: int) -> np.ndarray:
    """Values of `column` with real mass, for a distribution that has no rows to show."""
    single = marginal(model, [column])
    grid = grids.cell_centres(single.box, [1024])
    core = single.core(single.to_cube(grid))
    return grid[core >= 0.01 * core.max(), 0]


def _slice(model: Distribution, given: list[int], values: np.ndarray) -> Distribution | None:
    """The slice of `model` at `values` over its mass, or None if it has next to none."""
    rest = _others(model, given)
    cube = grids.to_cube(values[None], model.box[given])
    if not grids.in_cube(cube)[0]:
        return None
    series = model.series.sliced(given, cube[0])
    tail = model.tail.condition(given, cube[0], rest)
    grid = nodes(series, tail.bell)
    mass = grid.integral(readouts.read(grid.values, model.squared))
    from_core = (1 - model.tail_mass) * mass
    from_tail = model.tail_mass * float(np.exp(model.tail.marginal(given).logpdf(cube))[0])
    if mass < LEAST_SLICE * min(1, from_tail * 1e3) and tail.bell_share < 0.5:
        return None
    series = series.affine(mass ** (-0.5 if model.squared else -1)) if mass else series.affine(0, 1)
    tail_mass = from_tail / (from_core + from_tail)
    return Distribution(
        model.box[rest], series, model.squared, tail, tail_mass, model.length_scale[rest]
    )


def marginal(model: Distribution, columns: list[int]) -> Distribution:
    """The distribution of `columns`, in that order."""
    dropped = _others(model, columns)
    if model.squared and dropped:
        # A square is not linear in the memory, so its marginal is bundled afresh.
        cycles = _band(2 * model.series.cycles[:, columns], model.series.mirrored[columns])
        cube, shares = _core_points(model)
        series = _series(cycles, cube[:, columns], shares, model.series.mirrored[columns])
    else:
        kept = model.series.integrated(dropped) if dropped else model.series
        order = np.argsort(np.argsort(columns))
        series = replace(kept, cycles=kept.cycles[:, order], mirrored=kept.mirrored[order])
    tail, squared = model.tail.marginal(columns), model.squared and not dropped
    series = readouts.normalised(series, squared, tail.bell)
    return Distribution(
        model.box[columns], series, squared, tail, model.tail_mass, model.length_scale[columns]
    )


def sum_of(a: Distribution, b: Distribution) -> Distribution:
    """The distribution of X + Y: both memories, encoded on one wider lattice, and bound."""
    box = a.box + b.box
    widths, free = grids.widths(box), np.zeros(len(box), bool)
    ratios = [grids.widths(part.box) / widths for part in (a, b)]
    # A product of spectra ends where the narrower one does; hard edges and clipping reach further.
    bands = [
        _band(2 * part.series.cycles / ratio, free)
        for part, ratio in zip((a, b), ratios, strict=True)
    ]
    cycles = min(bands, key=len)
    product, tail_masses, bells = np.ones(len(cycles), complex), [], []
    for part, ratio in zip((a, b), ratios, strict=True):
        cube, shares, _ = part.weighted_points(PROJECTED_POINTS[len(box) > 3])
        inside = grids.in_cube(cube)
        tail_masses.append(min(part.tail_mass, shares[~inside].sum() + part.tail_mass * 1e-2))
        product *= fourier.spectrum(
            cycles, cube[inside] * ratio, shares[inside] / shares[inside].sum()
        )
        bell = part.tail.bell
        bells.append(Bell(bell.mean * ratio, bell.covariance * np.outer(ratio, ratio)))
    bell = Bell(bells[0].mean + bells[1].mean, bells[0].covariance + bells[1].covariance)
    room = a.tail.room * ratios[0][:, None] + b.tail.room * ratios[1][:, None]
    kept = np.abs(product) >= min(NEGLIGIBLE, np.abs(product).max())
    series = Series(cycles[kept], product[kept], 1.0, np.ones(kept.sum()), free)
    tail_mass = 1 - (1 - tail_masses[0]) * (1 - tail_masses[1])
    scale = np.hypot(a.length_scale, b.length_scale)
    series = readouts.normalised(series, False, bell)
    return Distribution(box, series, False, Tail.around(room, bell), float(tail_mass), scale)


def from_memory(space: SSPSpace, memory: np.ndarray, n_samples: float) -> Distribution:
    """The ReLU readout of any `memory` in `space`."""
    box, n_columns = space.bounds, len(space.bounds)
    spectrum = space.to_spectrum(memory).conj() * np.exp(1j * (space.frequencies @ box[:, 0]))
    cycles = space.frequencies * grids.widths(box) / (2 * np.pi)
    cycles = np.where(np.abs(cycles - cycles.round()) < 1e-9, cycles.round(), cycles)
    # A bundle of SSPs has its total weight in bin 0, and no bin larger.
    weight = max(float(memory.sum()), float(np.abs(spectrum).max()))
    gain = phases.cell_volume(cycles)
    free = np.zeros(n_columns, bool)
    series = Series(cycles, gain * spectrum / (weight or 1), gain, np.ones(len(cycles)), free)
    bell = Bell(np.full(n_columns, 0.5), np.eye(n_columns) / 25)
    tail = Tail.around(np.full((n_columns, 2), np.inf), bell)
    series = readouts.normalised(series, False, bell)
    return Distribution(box, series, False, tail, 1 / (n_samples + 1), space.length_scale, gain)


def _others(model: Distribution, columns: list[int]) -> list[int]:
    return [column for column in range(len(model.box)) if column not in columns]


def _core_points(model: Distribution) -> tuple[np.ndarray, np.ndarray]:
    cube, shares, _ = replace(model, tail_mass=0.0).weighted_points(
        PROJECTED_POINTS[len(model.box) > 3]
    )
    return cube[shares > 0], shares[shares > 0]


def _band(cycles: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    """Lattice frequencies that fill the ellipse around `cycles`."""
    indices = cycles * (1 + mirrored)
    moments = indices.T @ indices / len(indices) + np.eye(len(mirrored)) / 4
    metric = np.linalg.inv(moments)
    radius = max(float(phases.lengths(indices, metric).max()), 2.0)
    return lattice_up_to(metric, radius, MAX_LATTICE)[0] / (1 + mirrored)


def _series(cycles, cube, shares, mirrored) -> Series:
    from neurobayes.ssp.series import bundle

    return Series(
        cycles, bundle(cycles, cube, shares, mirrored), 1.0, np.ones(len(cycles)), mirrored
    )
