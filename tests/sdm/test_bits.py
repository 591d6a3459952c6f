import numpy as np
import pandas as pd
import pytest

import neurobayes as nb
from neurobayes.sdm import as_bits

ROWS = np.array([[1, 0, 1], [0, 0, 1]])


@pytest.mark.parametrize(
    "form",
    [
        ROWS.astype(bool),
        ROWS.astype(np.uint8),
        ROWS.astype(float),
        2 * ROWS - 1,
        ROWS.tolist(),
        np.asfortranarray(ROWS),
        pd.DataFrame(ROWS).astype({0: bool}),
    ],
)
def test_every_bit_type_gives_one_result(form):
    assert np.array_equal(as_bits(form, "rows"), ROWS)
    assert np.array_equal(nb.SDM(3, 8, 0).write(form).read(form), 2 * ROWS - 1)


@pytest.mark.parametrize("value", [2, 0.5, np.nan, -1, None])
def test_a_value_that_is_no_bit_names_its_row(value):
    with pytest.raises(nb.InputError, match="row 1, column 2"):
        as_bits([[1, 0, 1], [0, 0, value]], "rows")


@pytest.mark.parametrize("rows", [[[1, 0]], [[1, 0, 1], [1]], [[[1, 0, 1]]], "abc", []])
def test_a_wrong_shape_is_refused(rows):
    with pytest.raises(nb.InputError, match="queries"):
        as_bits(rows, "queries", 3)


def test_a_flat_sequence_is_one_row():
    assert as_bits([1, 0, 1], "rows").shape == (1, 3)
