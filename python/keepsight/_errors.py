class Error(Exception):
    """Anything that keepsight refuses. The message names the cause and, where there is one, the mend."""


class FileError(Error, OSError):
    """A file or folder could not be read or written."""


class InputError(Error, ValueError):
    """An array, a setting or a frame cannot be used. The object that was given it is left as it was."""
