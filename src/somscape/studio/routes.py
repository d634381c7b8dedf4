"""The server's addresses. Each hands over to the workspace, and the page learns the outcome from `events`."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, HTMLResponse, Response, StreamingResponse

from somscape.explorer import render_page
from somscape.explorer.packing import pack
from somscape.reports.sql.dialects import TESTED
from somscape.studio import catalog, guard, results
from somscape.studio.commands import reading_options
from somscape.studio.files import NamedFile
from somscape.studio.runs import explain
from somscape.studio.samples import samples_payload
from somscape.studio.workspace import UnreadFile, Workspace
from somscape.tables import KINDS, Settings
from somscape.text import WEBSOM


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Work = Annotated[Workspace, Depends(_workspace)]
Text = Annotated[str, Body(embed=True)]
Flag = Annotated[bool, Body()]
Form = Annotated[dict[str, str | list[str]], Body()]

router = APIRouter()


def create_app(workspace: Workspace) -> FastAPI:
    """The application, which trusts every request: serve it only behind a `Guard`."""
    app = FastAPI(openapi_url=None)
    app.state.workspace = workspace
    app.include_router(router)
    for kind in (ValueError, OSError, MemoryError, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _failure)
    return app


async def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError | ClientDisconnect):
        return guard.refusal("The request was incomplete.")
    if isinstance(error, UnreadFile):
        return guard.refusal(
            explain(error), 422, reading=error.reading, option=error.option, choices=error.choices
        )
    return guard.refusal(explain(error))


@router.get("/")
def page() -> Response:
    limits = {"max_upload": guard.MAX_UPLOAD_BYTES, "too_large": guard.TOO_LARGE}
    kinds = [kind for kind in KINDS if kind not in ("empty", "vector")]
    offer = (
        catalog.catalog_payload() | samples_payload() | limits | {"kinds": kinds, "dialects": list(TESTED)}
    )
    return _html(render_page("studio", "Studio", {"offer": offer}, served=True))


@router.get("/events")
async def events(work: Work) -> Response:
    return StreamingResponse(work.board.events(), media_type="text/event-stream")


@router.post("/file")
async def upload(work: Work, request: Request, name: str) -> dict[str, Any] | int | None:
    return await run_in_threadpool(work.take, await _received(work, request, name))


@router.post("/sample")
def sample(work: Work, name: Text) -> None:
    work.open_sample(name)


@router.post("/reading")
def reading(work: Work, options: Form, unread: Flag = False) -> None:
    work.read_again(options, unread)


@router.post("/texts")
def texts(work: Work, column: Annotated[str | None, Body(embed=True)] = None) -> None:
    work.choose_texts(column)


@router.post("/column/kind")
def column_kind(work: Work, name: Text, value: Text) -> None:
    work.change_columns(lambda rows: rows.with_kind(name, value))


@router.post("/column/order")
def column_order(work: Work, name: Text, value: Annotated[list[str], Body()]) -> None:
    work.change_columns(lambda rows: rows.with_order(name, value))


@router.post("/column/role")
def column_role(work: Work, name: Text, value: Text) -> None:
    work.change_columns(lambda rows: rows.with_role(name, value))


@router.post("/column/weight")
def column_weight(work: Work, name: Text, value: Text) -> None:
    work.change_columns(lambda rows: rows.with_weight(name, catalog.WEIGHT.value(value)))


@router.post("/column/target")
def column_target(work: Work, name: Text) -> None:
    work.change_columns(lambda rows: rows.with_target(name))


@router.post("/column/total")
def column_total(work: Work, name: Text) -> None:
    work.change_columns(lambda rows: rows.with_total(name))


@router.post("/column/reset")
def column_reset(work: Work) -> None:
    work.change_columns(lambda rows: rows.with_settings(Settings(**reading_options(rows.settings))))


@router.post("/runs")
def train(work: Work, model: Text, options: Form, pace: Text, paused: Flag = False) -> int:
    return work.train(model, options, pace, paused)


@router.post("/runs/{number}/control")
def control(work: Work, number: int, action: Text) -> None:
    work.control(number, action)


@router.post("/runs/{number}/reuse")
def reuse(work: Work, number: int) -> dict[str, Any]:
    return work.reuse(number)


@router.post("/runs/{number}/edits")
def edit(
    work: Work, number: int, edits: Annotated[dict[str, Any], Body()], history: Annotated[list[Any], Body()]
) -> Response:
    work.change_run(number, lambda run: run.edit(edits, history))
    return _packed(work.run(number).segmenter().partition_)


@router.post("/runs/{number}/row")
def row(work: Work, number: int, row: Text, key: Annotated[str | None, Body()] = None) -> Response:
    return _packed(results.one_row(work.run(number), row, key))


@router.post("/runs/{number}/score")
async def score(work: Work, request: Request, number: int, name: str, key: str = "") -> None:
    file = await _received(work, request, name)
    await run_in_threadpool(work.change_run, number, lambda run: run.score(file, key or None))


@router.get("/runs/{number}/changes")
def changes(work: Work, number: int) -> Response:
    return _html(results.changes_page(work.run(number)))


@router.get("/runs/{number}/explorer")
def explorer(work: Work, number: int) -> Response:
    return _html(results.explorer_page(work.run(number)))


@router.post("/runs/{number}/search")
def search(work: Work, number: int, passage: Text) -> Response:
    model = work.run(number).fitted()
    if not isinstance(model, WEBSOM):
        raise ValueError("Only a map of documents can be searched.")
    return _packed(model.answer(passage))


@router.get("/runs/{number}/files/{what}")
def download(work: Work, number: int, what: str, table: str = "", dialect: str = "duckdb") -> Response:
    return _Download(results.result_file(work.run(number), what, work.folder, table, dialect))


class _Download(FileResponse):
    """Holds on to a temporary file until it has been sent."""

    def __init__(self, file: NamedFile) -> None:
        super().__init__(file.path, filename=file.path.name)
        self.file = file


async def _received(work: Workspace, request: Request, name: str) -> NamedFile:
    file = NamedFile.temporary(name, work.folder)
    with file.path.open("wb") as copy:
        async for chunk in request.stream():
            copy.write(chunk)
    return file


def _packed(payload: object) -> Response:
    return Response(pack(payload), media_type="application/json")


def _html(page: str) -> Response:
    return HTMLResponse(page.encode(errors="replace"))
