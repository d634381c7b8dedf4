"""polars' threads do not survive a fork, and the child would wait for them for ever."""

import os
from functools import cache

_first_process = cache(os.getpid)


def refuse_after_fork() -> None:
    """Call before using polars. It raises in a process that was forked from one that had called it."""
    if _first_process() != os.getpid():
        raise RuntimeError(
            "Tables and texts cannot be handled in a fork of a process that has handled some, for polars would "
            'hang. Start workers with joblib or with multiprocessing.get_context("spawn").'
        )
