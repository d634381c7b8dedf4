"""What the open pages are told, as server-sent events."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from somscape.explorer.packing import pack

TOPICS = ("data", "runs", "scene", "frame")


class Board:
    """The latest news on each topic. A page that is slow, or that opens late, gets only the latest."""

    def __init__(self) -> None:
        self._news = dict.fromkeys(TOPICS, "null")
        self._wakers: set[Callable[[], object]] = set()
        self._closed = False

    def post(self, **news: Any) -> None:
        """Replace the news on some topics, from any thread."""
        self._news = self._news | {topic: pack(payload) for topic, payload in news.items()}
        self._wake()

    def close(self) -> None:
        """End every stream, for an open one would hold up the server's exit."""
        self._closed = True
        self._wake()

    async def events(self) -> AsyncIterator[str]:
        """The stream of one page."""
        changed = asyncio.Event()
        sent = dict.fromkeys(TOPICS, "")
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, changed.set)
        self._wakers.add(wake)
        try:
            while not self._closed:
                changed.clear()
                earlier = sent
                sent = self._news
                yield "".join(
                    f"event: {topic}\ndata: {text}\n\n"
                    for topic, text in sent.items()
                    if text != earlier[topic]
                )
                await changed.wait()
        finally:
            self._wakers.discard(wake)

    def _wake(self) -> None:
        for wake in list(self._wakers):
            with suppress(RuntimeError):  # The server's loop has just ended.
                wake()
