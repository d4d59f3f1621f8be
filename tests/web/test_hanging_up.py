import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.mark.parametrize(("error", "is_logged"), [(asyncio.CancelledError, False), (ValueError, True)])
def test_an_abandoned_request_is_logged_only_if_it_failed(caplog, error, is_logged):
    async def abandon():
        work = asyncio.get_running_loop().create_future()
        asyncio.shield(work).cancel()  # As asgiref does with the thread of a request.
        await asyncio.sleep(0)
        work.set_exception(error())
        await asyncio.sleep(0)

    with ThreadPoolExecutor() as pool:  # The browser's tests may have left a loop running in this thread.
        pool.submit(asyncio.run, abandon()).result()
    assert ("shielded future" in caplog.text) == is_logged
