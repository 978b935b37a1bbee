"""How HTTP says no."""

import math

from starlette.responses import JSONResponse, Response


class Refusal(Exception):
    """Has the shape of OAuth's errors on every route: a code for programs, a remedy for people."""

    def __init__(self, status: int, code: str, remedy: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(remedy)
        self.response: Response = JSONResponse({"error": code, "error_description": remedy}, status, headers)


def retry_after(seconds: float) -> dict[str, str]:
    return {"Retry-After": str(math.ceil(seconds))}
