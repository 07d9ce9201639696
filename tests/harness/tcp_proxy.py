"""A TCP proxy on loopback that can be slowed, partitioned, or pointed at another port."""

import asyncio
import contextlib
import threading

from tests.harness.processes import free_port


class TcpProxy:
    """New connections go to the port `target`. Data is delayed by `delay` seconds each way.

    While `partitioned`, data is held and nothing is closed. It arrives late afterwards, as TCP would resend it.
    """

    def __init__(self, target):
        self.target, self.port = target, free_port()
        self.delay, self.partitioned = 0.0, False
        self._listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self):
        self._thread.start()
        assert self._listening.wait(30)
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    async def _serve(self):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._relay, "127.0.0.1", self.port)
        self._listening.set()
        await self._stopping.wait()
        server.close()

    async def _relay(self, reader, writer):
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(writer):
            target_reader, target_writer = await asyncio.open_connection("127.0.0.1", self.target)
            await asyncio.gather(self._copy(reader, target_writer), self._copy(target_reader, writer))

    async def _copy(self, reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(2**18):
                if self.delay:
                    await asyncio.sleep(self.delay)
                while self.partitioned:  # noqa: ASYNC110 (another thread sets it)
                    await asyncio.sleep(0.02)
                writer.write(data)
                await writer.drain()
