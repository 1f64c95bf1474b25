"""A sweep on the server."""

from ragmeter.calls import Calls
from ragmeter.handle import AsyncHandle
from ragmeter.messages import to_value
from ragmeter.v1 import evaluation_pb2 as rpc
from ragmeter.values import Sweep


class AsyncSweepHandle:
    """Holds nothing but the sweep's id: `client.sweep_handle(id)` rebuilds it anywhere."""

    def __init__(self, calls: Calls, sweep_id: str) -> None:
        self._calls = calls
        self.id = sweep_id

    async def result(self, state_only: bool = False) -> Sweep:
        """Its state and, once all its tasks have ended, its ranking and comparisons."""
        request = rpc.GetSweepRequest(sweep_id=self.id, state_only=state_only)
        sweep: Sweep = to_value((await self._calls.call("GetSweep", request)).sweep)
        return sweep

    async def wait(self) -> Sweep:
        """Returns once every task has ended, however it did, or nobody runs them (`interrupted`)."""
        for task_id in (await self.result(state_only=True)).task_ids:
            await AsyncHandle(self._calls, task_id).wait()
        return await self.result()

    async def cancel(self) -> Sweep:
        request = rpc.CancelSweepRequest(sweep_id=self.id)
        sweep: Sweep = to_value((await self._calls.call("CancelSweep", request)).sweep)
        return sweep
