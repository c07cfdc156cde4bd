import logging
import traceback

from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse

from kennel import accounts, admin, bookings, graph

log = logging.getLogger(__name__)

app = FastAPI(title="Kennel", debug=True)  # finding: debug-mode
app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_credentials=True)  # finding: permissive-cors
app.include_router(accounts.router)
app.include_router(bookings.router)
app.include_router(admin.router, prefix="/admin")
app.include_router(graph.router, prefix="/graphql")


@app.exception_handler(Exception)
async def unexpected(request: Request, error: Exception):
    log.exception("request failed")
    return JSONResponse({"detail": traceback.format_exc()}, status_code=500)  # finding: error-exposure
