"""The lab's one exception."""


class LabError(Exception):
    """The lab cannot do what was asked. The message is complete without a traceback."""
