"""A TCP proxy on loopback that passes a request on, and loses its reply."""

import asyncio
import contextlib

from tests.harness.tcp_proxy import TcpProxy


class LossyProxy(TcpProxy):
    """While `down`, it closes each connection that sends anything, and passes nothing on."""

    def __init__(self, target):
        super().__init__(target)
        self.restore()

    def restore(self):
        self.down, self.lost, self._markers, self._then_down = False, 0, None, False

    def lose_replies_to(self, *markers, then_down=False):
        """Close the connection in place of the reply to each request that has all of these bytes."""
        self._markers, self._then_down = markers, then_down

    async def _relay(self, reader, writer):
        losing = False

        async def pass_requests(target):
            nonlocal losing
            with contextlib.suppress(OSError), contextlib.closing(target):
                while (data := await reader.read(2**18)) and not self.down:
                    losing |= bool(self._markers) and all(marker in data for marker in self._markers)
                    target.write(data)

        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(writer):
            replies, target = await asyncio.open_connection("127.0.0.1", self.target)
            requests = asyncio.create_task(pass_requests(target))
            while data := await replies.read(2**18):
                # Redis asks for a script that it has not seen, and has then written nothing.
                if losing and not data.startswith(b"-NOSCRIPT"):
                    self.lost += 1
                    self.down |= self._then_down
                    break
                writer.write(data)
            requests.cancel()
