"""Expected failures. Each carries one sentence or two that an interface can show as they are."""


class EmendaError(Exception):
    """Something the user can put right."""


class InputError(EmendaError):
    """A text, file or option that Emenda cannot work with."""


class ModelError(EmendaError):
    """A model that cannot be found, converted, or used for this job."""


class StorageError(EmendaError):
    """A memory that cannot be opened, read or written."""


class Cancelled(EmendaError):
    """Raised by a progress callback to stop long work."""
