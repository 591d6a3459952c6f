"""The exceptions and the warning that neurobayes raises."""


class NeurobayesError(Exception):
    """Root of every error that neurobayes raises on purpose."""


class InputError(NeurobayesError, ValueError):
    """An argument, a table or a file is not usable. The message names the cause."""


class LimitError(InputError):
    """A request is past a stated size limit. The message says what would fit."""


class BackendError(NeurobayesError, RuntimeError):
    """A backend is not available on this machine."""


class ChipWarning(UserWarning):
    """Loihi will run a part of a model differently from Nengo."""
