"""Failures that the user can act on. The command line prints them without a traceback and exits with 2."""


class BenchsideError(Exception):
    """The message names the place, the cause and the way out."""


class InputError(BenchsideError, ValueError):
    """A file, name or setting that cannot be used."""


class MissingExtraError(BenchsideError, ImportError):
    """An optional package is needed and is not installed."""


class EndpointError(BenchsideError):
    """No request to this model can succeed: a wrong key, name or address, or no credit."""


class StorageError(BenchsideError):
    """A write failed."""


class SandboxError(BenchsideError):
    """A sandbox or the agent in it did not start, or stopped by itself."""
