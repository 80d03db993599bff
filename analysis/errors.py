"""The two exceptions that are not faults in the program."""


class UserError(Exception):
    """Something that the user can put right. The message says what happened and what to do."""


class Cancelled(Exception):
    """The user stopped the work."""
