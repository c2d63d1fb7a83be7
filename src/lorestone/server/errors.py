"""Failures as HTTP. Every one has the same shape, which chat clients show to the user."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from lorestone.core import errors
from lorestone.core.text import well_formed

_STATUSES = {
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.ForbiddenError: 403,
    errors.StorageError: 503,
    errors.UnavailableError: 502,
}


class Problem(BaseModel):
    message: str


class Failure(BaseModel):
    error: Problem


def status_of(error: errors.LorestoneError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)


def error_response(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": {"message": errors.without_keys(well_formed(message))}}, status)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(errors.LorestoneError)
    async def expected(_request: Request, error: errors.LorestoneError) -> JSONResponse:
        return error_response(status_of(error), str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return error_response(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> JSONResponse:
        message = f"{error.detail}: {request.method} {request.scope['path']}."
        if error.status_code == 404:
            message += " A chat client's address ends in /v1, and /openapi.json lists the rest."
        response = error_response(error.status_code, message)
        response.headers.update(error.headers or {})
        return response
