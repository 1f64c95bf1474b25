import asyncio
from concurrent.futures import Future

import pytest

from ragmeter.transport import send_stream


class RefusingAtOnce:
    """What gRPC does when a refusal arrives before `future` has returned, which a real server does rarely."""

    def future(self, requests):
        next(requests)
        refusal = Future()
        refusal.set_exception(PermissionError())
        return refusal


@pytest.mark.timeout(10)
@pytest.mark.filterwarnings("error")
async def test_a_refusal_before_the_call_is_returned_does_not_deadlock():
    with pytest.raises(PermissionError):
        await send_stream(RefusingAtOnce(), iter("ab"), asyncio.to_thread)
