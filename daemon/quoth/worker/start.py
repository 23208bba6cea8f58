"""Starts a worker. It imports little, so that the model can load while the daemon does."""

from quoth.child_process import ChildProcess
from quoth.engines.choice import EngineOrder


async def start_worker(order: EngineOrder) -> ChildProcess:
    worker = await ChildProcess.start("quoth.worker.child")
    await worker.send(order)
    return worker
