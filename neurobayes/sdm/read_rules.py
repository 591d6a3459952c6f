"""Read rules: the weight r(d, a) that a query d gives to the location with address a."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from neurobayes.errors import InputError
from neurobayes.sdm.bits import PackedAddresses, pack
from neurobayes.sdm.search import Hits, search
from neurobayes.validation import as_weights, check_choice

READ_RULES = ("hamming", "weak", "strong")

Likelihood = str | Callable[[np.ndarray, np.ndarray], ArrayLike] | None


def select(
    addresses: PackedAddresses,
    queries: np.ndarray,
    radius: int,
    likelihood: Likelihood,
    relative: bool = False,
) -> Iterator[Hits]:
    """The non-zero weights of rows of bits under a read rule.

    With `relative`, each query's weights may carry a common factor that keeps them in range.
    """
    if callable(likelihood):
        return _by_function(addresses, queries, likelihood, relative)
    if likelihood is not None:
        check_choice(likelihood, "likelihood, if not a function,", READ_RULES)
    if likelihood == "weak":
        return _containing(addresses, queries)
    if likelihood == "strong":
        return _by_size(addresses, queries, relative)
    return search(addresses, pack(queries), radius)


def _containing(addresses: PackedAddresses, queries: np.ndarray) -> Iterator[Hits]:
    """Weak sampling: 1 where the hypothesis holds every example."""
    return search(addresses, pack(queries), 0, ones_only=True)


def _by_size(addresses: PackedAddresses, queries: np.ndarray, relative: bool) -> Iterator[Hits]:
    """Strong sampling: 1 / |h|^n where the hypothesis holds all n examples."""
    sizes = np.maximum(addresses.sizes(), 1)
    n_examples = queries.sum(axis=1)
    unit = np.full(len(queries), addresses.n_bits if relative else 1)
    if relative:
        for hits in _containing(addresses, queries):
            np.minimum.at(unit, hits.rows, sizes[hits.locations])
    for rows, locations, _ in _containing(addresses, queries):
        yield Hits(rows, locations, (unit[rows] / sizes[locations]) ** n_examples[rows])


def _by_function(
    addresses: PackedAddresses,
    queries: np.ndarray,
    likelihood: Callable[[np.ndarray, np.ndarray], ArrayLike],
    relative: bool,
) -> Iterator[Hits]:
    hypotheses = addresses.bits()
    hypotheses.flags.writeable = False
    for row, query in enumerate(queries):
        values = likelihood(query, hypotheses)
        try:
            weights = as_weights(values, addresses.n_locations)
        except InputError as error:
            raise InputError(
                f"likelihood must return one weight per address, but for query {row}: {error}"
            ) from None
        locations = np.flatnonzero(weights)
        unit = weights.max() if relative else 1.0
        yield Hits(np.full(len(locations), row), locations, weights[locations] / unit)
