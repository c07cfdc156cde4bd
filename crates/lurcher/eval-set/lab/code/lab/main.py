from fastapi import FastAPI

from . import datasets, instruments, runs

app = FastAPI(title="Lab notebook")
app.include_router(runs.router, prefix="/runs")
app.include_router(datasets.router, prefix="/datasets")
app.include_router(instruments.router, prefix="/instruments")
