import logging

from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from slowapi import _rate_limit_exceeded_handler
from slowapi.errors import RateLimitExceeded

from kennel import accounts, admin, bookings, graph
from kennel.security import limiter

log = logging.getLogger(__name__)

app = FastAPI(title="Kennel")
app.add_middleware(CORSMiddleware, allow_origins=["https://kennel.example"], allow_credentials=True)
app.state.limiter = limiter
app.add_exception_handler(RateLimitExceeded, _rate_limit_exceeded_handler)
app.include_router(accounts.router)
app.include_router(bookings.router)
app.include_router(admin.router, prefix="/admin")
app.include_router(graph.router, prefix="/graphql")


@app.exception_handler(Exception)
async def unexpected(request: Request, error: Exception):
    log.exception("request failed")
    return JSONResponse({"detail": "Something went wrong"}, status_code=500)
