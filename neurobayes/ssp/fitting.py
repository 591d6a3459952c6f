"""From a summary of rows to a distribution: the kernel, the box, the phases and the tail."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neurobayes.errors import InputError, LimitError
from neurobayes.ssp import fourier, grids, readouts
from neurobayes.ssp import kernel as kernels
from neurobayes.ssp import phases as phase_sets
from neurobayes.ssp.columns import hard_bounds
from neurobayes.ssp.distribution import Distribution
from neurobayes.ssp.kernel import Kernel
from neurobayes.ssp.series import Series, bundle
from neurobayes.ssp.smoothing import SHARPNESSES, Smoothing
from neurobayes.ssp.space import as_length_scales, frequency_count
from neurobayes.ssp.summary import Summary, thin
from neurobayes.ssp.survey import Survey, survey
from neurobayes.ssp.tail import Bell, Tail
from neurobayes.validation import as_count, check_choice

MAX_LATTICE = 2**15  # frequencies, unless `dimensions` asks for more
DRAWN = 2048  # Sobol or random frequencies, unless `dimensions` is given
FEW_COLUMNS = 3  # up to here the box has full margins and the tail is flat
MARGINS = (0.6, 1.25)  # kernel scales past the last row, and past the dense rows
GIVEN_MARGIN = 4.0  # the same for a given length scale in one column: its kernel is drawn whole
NEAR_BOUND = 0.15  # widths of the data within which a hard bound acts as a mirror
SHORT_LATTICE = 0.7  # share of the kernel's band below which Sobol phases are tried too
JUDGED_POINTS = 2048
SHARPNESS = {"auto": 5.0, "sinc": kernels.SINC, "gaussian": kernels.GAUSSIAN}


@dataclass(frozen=True)
class Settings:
    """The checked parameters of a `Density`."""

    count: int | None  # frequencies
    length_scale: np.ndarray | None
    bounds: np.ndarray  # infinite where there is no bound
    phases: str
    kernel: str
    readout: str
    seed: int

    @classmethod
    def checked(cls, n_columns: int, **given: Any) -> "Settings":
        check_choice(given["phases"], "phases", phase_sets.PHASES)
        check_choice(given["kernel"], "kernel", SHARPNESS)
        check_choice(given["readout"], "readout", readouts.READOUTS)
        dimensions, scale = given["dimensions"], given["length_scale"]
        return cls(
            count=None if dimensions is None else frequency_count(dimensions),
            length_scale=None if scale is None else as_length_scales(scale, n_columns),
            bounds=hard_bounds(given["bounds"], n_columns),
            phases=given["phases"],
            kernel=given["kernel"],
            readout=given["readout"],
            seed=as_count(given["seed"], "seed", minimum=0),
        )


def fit(summary: Summary, settings: Settings) -> Distribution:
    """The distribution that `settings` make of the rows in `summary`."""
    return _Fit(summary, settings).best()


class _Fit:
    def __init__(self, summary: Summary, settings: Settings) -> None:
        self.summary, self.settings = summary, settings
        bounds, given = settings.bounds, settings.length_scale
        self.fixed_box = given is not None and bool(np.isfinite(bounds).all())
        self.data: Survey = survey(summary, keep_all=self.fixed_box)
        self.gaps = np.abs(bounds - self.data.extent)
        self.spans = np.maximum(grids.widths(self.data.dense), self.data.steps)[:, None]
        near = NEAR_BOUND * self.spans if given is None else 2 * given[:, None]
        self.mirrors = self.gaps <= near + self.data.steps[:, None] * (given is None)
        self.mirrored = np.asarray(self.mirrors.any(axis=1))
        self.few = len(bounds) <= FEW_COLUMNS

    def best(self) -> Distribution:
        settings, smoothing = self.settings, None
        name = settings.kernel
        if name == "auto" and settings.phases in ("sobol", "random"):
            name = "sinc"
        if settings.length_scale is None:
            extent = np.where(self.mirrors, settings.bounds, self.data.extent)
            smoothing = Smoothing(self.data, extent, self.mirrored)
            kernel = smoothing.best(SHARPNESSES if name == "auto" else (SHARPNESS[name],))
        else:
            scales = settings.length_scale / _width(SHARPNESS[name])
            kernel = Kernel(scales, np.eye(len(scales)), SHARPNESS[name])
        if settings.phases in ("sobol", "random"):
            return self._drawn(kernel, settings.phases)[0]
        indices, covered = self._lattice(kernel)
        if covered >= 1:
            return self._on_lattice(kernel, indices)[0]
        if smoothing is None:
            self._refuse_short_lattice(covered)
            return self._drawn(kernel, "sobol")[0]
        wide = kernel.widened(1 / covered)
        candidates = [
            self._on_lattice(wide, self._lattice(wide)[0])
            if self.few
            else self._on_lattice(kernel, indices)
        ]
        if covered < SHORT_LATTICE and settings.phases == "auto":
            candidates.append(
                self._drawn(smoothing.gaussian() if name == "auto" else kernel, "sobol")
            )
        return max(candidates, key=lambda candidate: candidate[1])[0]

    def _refuse_short_lattice(self, covered: float) -> None:
        """Sobol phases stand in for a lattice only where the caller left that open."""
        settings = self.settings
        if settings.phases == "auto" and (settings.count or not self.few):
            return
        raise (InputError if settings.count else LimitError)(
            f"length_scale is too fine for a lattice of {2 * (settings.count or MAX_LATTICE) + 1:,} "
            f"dimensions over this data: about {1.1 / covered:.3g} times it would fit. "
            "Widen it, raise dimensions, or use phases='sobol'"
        )

    def _box(self, kernel: Kernel) -> np.ndarray:
        settings, data = self.settings, self.data
        if self.fixed_box:
            return settings.bounds
        past_all, past_dense = MARGINS if self.few else (0.02, MARGINS[1])
        if settings.length_scale is not None:
            past_dense = max(past_dense, GIVEN_MARGIN / len(self.spans))
        outward = np.array([-1, 1])
        margin = np.minimum(kernel.scales[:, None], np.inf)
        box = outward * np.maximum(
            outward * data.extent + past_all * margin, outward * data.dense + past_dense * margin
        )
        box = np.where(self.mirrors, settings.bounds, box)
        box = box.clip(settings.bounds[:, :1], settings.bounds[:, 1:])
        if (grids.widths(box) <= 0).any():
            raise InputError("length_scale is below the floating-point precision of the data")
        return box

    def _metric(self, kernel: Kernel) -> np.ndarray:
        return kernel.metric(grids.widths(self._box(kernel)) * (1 + self.mirrored))

    def _lattice(self, kernel: Kernel) -> tuple[np.ndarray, float]:
        """The lattice's indices, and the share of the kernel's band that they cover."""
        metric, count = self._metric(kernel), self.settings.count
        faintest = 1e-3 if self.settings.kernel == "gaussian" else kernels.FAINTEST
        radius = kernels.reach(kernel.sharpness, faintest)
        indices, whole = kernels.lattice_up_to(metric, radius, count or MAX_LATTICE)
        if len(indices) < (count or 1):
            indices = phase_sets.lattice_nearest(metric, count or 1)
        return indices, 1.0 if whole else float(phase_sets.lengths(indices[-1:], metric)[0])

    def _on_lattice(self, kernel: Kernel, indices: np.ndarray) -> tuple[Distribution, float]:
        radii = phase_sets.lengths(indices, self._metric(kernel))
        cycles, taper = indices / (1 + self.mirrored), kernels.taper(radii, kernel.sharpness)
        if self.mirrored.any() and len(self.mirrored) > 1:
            # The last ring may lack some of its mirror images, and would break the symmetry.
            taper[radii >= radii[-1] * (1 - 1e-9)] = 0
        box = self._box(kernel)
        cube = grids.to_cube(self.data.points, box)

        def rebundle(weights: np.ndarray) -> Series:
            coefficients = taper * bundle(cycles, cube, weights, self.mirrored)
            return Series(cycles, coefficients, float(weights.sum()), taper, self.mirrored)

        return self._finish(kernel, box, cube, rebundle, 1.0)

    def _drawn(self, kernel: Kernel, phases: str) -> tuple[Distribution, float]:
        box, n_columns = self._box(kernel), len(self.spans)
        name = "gaussian" if kernel.sharpness == kernels.GAUSSIAN else "sinc"
        count = self.settings.count or DRAWN
        scales = kernel.scales * _width(kernel.sharpness) / grids.widths(box)
        lower = scales[:, None] * np.linalg.cholesky(kernel.correlation)
        radians = phase_sets.drawn(phases, name, count, n_columns, self.settings.seed)
        cycles = radians @ np.linalg.inv(lower) / (2 * np.pi)
        peak = phase_sets.kernel_peak(phases, name, n_columns) / np.diag(lower).prod()
        gain = float(peak / (2 * count + 1))
        cube = grids.to_cube(self.data.points, box)
        images, sources = _with_images(cube, self.mirrors, 2 * kernel.scales / grids.widths(box))

        def rebundle(weights: np.ndarray) -> Series:
            coefficients = gain * fourier.spectrum(cycles, images, weights[sources])
            constant = gain * float(weights[sources].sum())
            return Series(cycles, coefficients, constant, np.ones(count), np.zeros(n_columns, bool))

        return self._finish(kernel, box, cube, rebundle, gain)

    def _finish(self, kernel, box, cube, rebundle, gain) -> tuple[Distribution, float]:
        """The normalised distribution with its tail, and its leave-one-out log likelihood."""
        settings, shares = self.settings, self.data.shares
        raw = series = rebundle(shares)
        if settings.readout == "agarwal":
            series = readouts.agarwal(raw, cube, shares, rebundle)
        squared = settings.readout != "relu"
        tail, tail_mass = self._tail(kernel, box, cube)
        series = readouts.normalised(series, squared, tail.bell)
        scale = kernel.scales * _width(kernel.sharpness)
        model = Distribution(box, series, squared, tail, tail_mass, scale, gain)
        if self.few and not (settings.count and settings.length_scale is None):
            return model, 0.0
        return self._judged(model, raw, cube)

    def _tail(self, kernel: Kernel, box: np.ndarray, cube: np.ndarray) -> tuple[Tail, float]:
        summary, shares, widths = self.summary, self.data.shares, grids.widths(box)
        centred = cube - shares @ cube
        blur = kernel.metric(widths) * kernels.GAUSSIAN_WIDTH**2 / 4
        spread = (centred.T * shares) @ centred + blur * max(
            0.01, min(1, 4 * len(box) * self.data.noise)
        )
        tail = Tail.around(
            np.abs(self.settings.bounds - box) / widths[:, None], Bell(shares @ cube, spread)
        )
        mass = 1 / (summary.n_effective + 1)
        if len(cube) == len(summary.points):
            return tail, mass
        everything = grids.to_cube(summary.points, box)
        lost = ~self.data.inside
        weights = (1 - mass) * summary.shares[lost]
        mass += float(weights.sum())
        return tail.holding(everything[lost], weights / mass), mass

    def _judged(
        self, model: Distribution, raw: Series, cube: np.ndarray
    ) -> tuple[Distribution, float]:
        chosen, shares = thin(self.data.shares, JUDGED_POINTS)
        points, own = cube[chosen], self.data.own[chosen]
        values = raw(points)
        images = 2.0 ** self.mirrored.sum() if raw.on_lattice else 1
        peak = model.gain * (1 + 2 * raw.taper.sum()) / images
        left_out = (values - own * peak) / np.maximum(1 - own, 0.5)
        if model.squared:
            core = model.core(points) * (left_out / np.maximum(values, 1e-12)).clip(0, 1)
        else:
            core = np.maximum(left_out + model.series.constant - raw.constant, 0)
        tail = model.tail
        parts = np.array(
            [core, np.exp(tail.plateau_logpdf(points)), np.exp(tail.bell.logpdf(points))]
        )
        mixture = np.array([1 - model.tail_mass, model.tail_mass, 0])
        if not self.few:
            floor = np.array([0, model.tail_mass, 0])
            mixture = np.array([1, 1, np.isinf(tail.room).all()]) / 3
            for _ in range(40):
                mixture = floor + (1 - floor.sum()) * mixture * (
                    parts @ (shares / (mixture @ parts))
                )
            tail_mass = float(mixture[1:].sum())
            tail = replace(tail, bell_share=float(mixture[2] / tail_mass))
            model = replace(model, tail=tail, tail_mass=tail_mass)
        return model, float(shares @ np.log(mixture @ parts)) - model.log_volume


def _width(sharpness: float) -> float:
    """A kernel's length scale over its `scales`."""
    return kernels.GAUSSIAN_WIDTH if sharpness == kernels.GAUSSIAN else 1.0


def _with_images(
    cube: np.ndarray, mirrors: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points and the mirror images of those near a hard face, and the source of each."""
    sources = np.arange(len(cube))
    for column, face in np.argwhere(mirrors):
        near = np.abs(cube[:, column] - face) < min(reach[column], 1)
        images = cube[near]
        images[:, column] = 2 * face - images[:, column]
        cube, sources = np.concatenate([cube, images]), np.concatenate([sources, sources[near]])
    return cube, sources
