"""Starting and stopping the server."""

import os
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import uvicorn

from somscape.maps.parameters import check_count
from somscape.studio.files import NamedFile
from somscape.studio.guard import HOST, Guard
from somscape.studio.routes import create_app
from somscape.studio.workspace import Workspace
from somscape.tables import Settings

GRACE_SECONDS = 1


class Studio:
    """The studio's server, which runs on a thread until it is closed.

    Parameters
    ----------
    file : path, default=None
        A table, a folder or zip of documents, a saved model or a folder of results, to open at once.
    settings : Settings, default=None
        How to read it: `encoding`, `separator`, `header`, `sheet`, `table`, `decimal` and `dates`.
    port : int, default=0
        On 127.0.0.1. With 0 a free one is taken.
    ignore : callable, default=None
        Takes the path of a file in a folder of documents, and returns True to pass it over.

    Attributes
    ----------
    url : str
        The page's address. It holds the token that was made for this launch.
    ticket_url : str
        An address that leads to `url` once. Hand this one to a browser's command line, which others can read.

    Examples
    --------
    >>> with Studio() as studio:
    ...     studio.url.startswith("http://127.0.0.1:")
    True
    """

    def __init__(
        self,
        file: str | os.PathLike[str] | None = None,
        settings: Settings | None = None,
        *,
        port: int = 0,
        ignore: Callable[[str], bool] | None = None,
    ) -> None:
        check_count("port", port, 0, 65535)
        with ExitStack() as stack:
            listener = stack.enter_context(_listen(port))
            self._workspace = Workspace()
            stack.callback(self._workspace.close)
            if file is not None:
                self._workspace.open(NamedFile.given(Path(file), ignore), settings or Settings())
            guard = Guard(create_app(self._workspace), listener.getsockname()[1])
            self.url = guard.url
            self.ticket_url = guard.ticket_url
            self._serve(guard, listener)
            stack.callback(self._stop_serving)
            self._resources = stack.pop_all()

    def wait(self) -> None:
        """Block until the server ends, or until Ctrl-C raises `KeyboardInterrupt`."""
        while self._thread.is_alive():
            self._thread.join(0.2)  # Windows does not interrupt a wait that has no time limit.

    def close(self) -> None:
        """Stop the server and any training, and remove the temporary files."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    def _serve(self, guard: Guard, listener: socket.socket) -> None:
        config = uvicorn.Config(
            guard,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def _stop_serving(self) -> None:
        self._workspace.board.close()
        self._server.should_exit = True
        self._thread.join(2 * GRACE_SECONDS)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise ValueError(f"Port {port} is taken or not allowed. Choose another, or leave it out.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
