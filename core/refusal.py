"""Apart from `errors`, so that the command can catch it without the server's libraries."""


class Refusal(Exception):
    """An expected failure, whose message is for the user."""
