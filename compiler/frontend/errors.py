"""The one exception that reaches a build's log as it is."""


class BuildError(Exception):
    """The program is at fault. The message goes to its build log."""
