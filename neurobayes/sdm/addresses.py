"""Drawing distinct hard addresses: uniformly, or near samples of the prior."""

import numpy as np
from numpy.typing import ArrayLike

from neurobayes.errors import InputError
from neurobayes.sdm.arguments import as_sizes
from neurobayes.sdm.bits import WORD_BITS, as_bits, distinct, pack, unpack
from neurobayes.validation import as_count

_SERIAL_BITS = 62  # the widest integers that NumPy draws without replacement
_BATCH_BITS = 2**22  # noise is drawn this many bits at a time
_NOISE_GROWTH = 1.4  # each round of copies is this much noisier, until they are uniform


def generator(seed: int | None, *stream: int) -> np.random.Generator:
    """The random numbers that `seed` fixes, independent for each `stream`; fresh ones for None."""
    entropy = None if seed is None else as_count(seed, "seed", minimum=0)
    return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=stream))


def uniform_words(n_bits: int, n_locations: int, rng: np.random.Generator) -> np.ndarray:
    """Distinct uniform addresses, packed. Their leading bits are drawn without replacement."""
    used = pack(np.ones((1, n_bits)))
    words = rng.integers(2**WORD_BITS, size=(n_locations, used.size), dtype=np.uint32)
    serials = rng.choice(2 ** min(n_bits, _SERIAL_BITS), n_locations, replace=False)
    words[:, 0] = serials % 2**WORD_BITS
    if n_bits > WORD_BITS:
        words[:, 1] <<= _SERIAL_BITS - WORD_BITS
        words[:, 1] |= (serials >> WORD_BITS).astype(np.uint32)
    words &= used
    return words


def given_words(bits: np.ndarray) -> np.ndarray:
    """A user's own addresses, packed, once sure that they are distinct."""
    as_sizes(bits.shape[1], 1)
    if not len(bits):
        raise InputError("addresses must have at least one row")
    words = pack(bits)
    firsts, places = distinct(words)
    if len(firsts) < len(words):
        row = int(np.argmax(firsts[places] != np.arange(len(words))))
        raise InputError(
            f"addresses must be distinct, but row {row} repeats row {firsts[places[row]]}"
        )
    return words


def addresses_near(samples: ArrayLike, n_locations: int, seed: int | None = 0) -> np.ndarray:
    """Draw distinct hard addresses where the prior has its mass.

    The samples themselves come first, the most frequent leading. Noisy copies fill the rest,
    with about one bit flipped, and more as the nearest addresses run out.

    Parameters
    ----------
    samples : (samples, N) array of bits
        Draws from the prior.
    n_locations : int
    seed : int, optional

    Returns
    -------
    (n_locations, N) array of 0 and 1
        For ``SDM(addresses=...)``.
    """
    bits = as_bits(samples, "samples")
    n_bits, n_locations = as_sizes(bits.shape[1], n_locations)
    if not len(bits):
        raise InputError("samples must have at least one row")
    rng = generator(seed)
    centres = pack(bits)
    firsts, places = distinct(centres)
    words = centres[firsts[np.lexsort((rng.random(len(firsts)), -np.bincount(places)))]]
    flip_chance = 1 / n_bits
    while len(words) < n_locations:
        if flip_chance < 0.5:
            copies = centres[rng.integers(len(centres), size=n_locations)]
            for batch in np.array_split(copies, 1 + n_locations * n_bits // _BATCH_BITS):
                batch ^= pack(rng.random((len(batch), n_bits), np.float32) < flip_chance)
        else:
            copies = uniform_words(n_bits, n_locations, rng)
        pool = np.concatenate([words, copies])
        words = pool[np.sort(distinct(pool)[0])]
        flip_chance *= _NOISE_GROWTH
    return unpack(words[:n_locations], n_bits)
