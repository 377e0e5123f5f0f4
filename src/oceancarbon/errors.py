"""The errors that users are meant to read. Each message names the cause and the remedy."""


class OceanCarbonError(Exception):
    """A failure that the user can mend. The command line prints it without a traceback."""


class InputError(OceanCarbonError, ValueError):
    """A file, argument or setting is missing, malformed or ambiguous."""


class ServiceError(OceanCarbonError):
    """The store, the Ray cluster or a source's server cannot be used."""


class PublicationError(OceanCarbonError):
    """A finished product was not published: it failed a check, or another run published first."""
