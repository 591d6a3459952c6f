import os

# Two test processes on a small machine run best with one BLAS thread each.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

import nengo  # noqa: E402
import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Nengo's decoder cache breaks across NumPy versions.
nengo.rc["decoder_cache"]["enabled"] = "False"


@pytest.fixture(params=["nengo", "loihi"])
def backend(request):
    return request.param
