"""Modbus devices, played by pymodbus on loopback, and a serial port that socat leads to them."""

import asyncio
import logging
import threading
import time
from types import SimpleNamespace

from harness import PATIENCE, Process, reserve_port, wait_for
from pymodbus.datastore import ModbusServerContext, ModbusSlaveContext, ModbusSparseDataBlock
from pymodbus.framer.rtu_framer import ModbusRtuFramer
from pymodbus.framer.socket_framer import ModbusSocketFramer
from pymodbus.server.async_io import ModbusTcpServer

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # It logs each refusal and hang-up.


class Unit(ModbusSlaveContext):
    """Has only the addresses given, and notes each request."""

    def __init__(self, holding=None, inputs=None, coils=None, discrete=None):
        given = {"hr": holding, "ir": inputs, "co": coils, "di": discrete}
        blocks = {name: ModbusSparseDataBlock(each or {65535: 0}) for name, each in given.items()}
        super().__init__(zero_mode=True, **blocks)
        self.holding, self.coils = blocks["hr"].values, blocks["co"].values
        self.requests = []
        self.delay = 0

    def validate(self, function, address, count=1):
        request = SimpleNamespace(function=function, range=(address, count), at=time.monotonic())
        self.requests.append(request)
        time.sleep(self.delay)
        return super().validate(function, address, count)


class ModbusServer:
    """`transport` is "tcp", "rtu+tcp" or "rtu". A unit that is not in `units` is silent. It keeps
    its `url` across restarts."""

    def __init__(self, folder, transport, units):
        self.reservation = reserve_port()
        self.port = self.reservation.getsockname()[1]
        self.transport, self.path = transport, folder / f"tty{self.port}"
        serial = f"rtu://{self.path}?baud=115200"
        self.url = serial if transport == "rtu" else f"{transport}://127.0.0.1:{self.port}"
        self.units = ModbusServerContext(units, single=False)
        self.socat, self.server = Process(), None
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        self.start()

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(PATIENCE)

    async def listen(self):
        self.server = ModbusTcpServer(
            self.units,
            ModbusSocketFramer if self.transport == "tcp" else ModbusRtuFramer,
            address=("127.0.0.1", self.port),
            allow_reuse_address=True,
            ignore_missing_slaves=True,
        )
        self.task = asyncio.create_task(self.server.serve_forever())
        await self.server.serving

    async def hang_up(self):
        for handler in list(self.server.active_connections.values()):
            handler.transport.abort()

    async def stop_listening(self):
        self.task.cancel()
        await self.hang_up()
        while self.server.active_connections or not self.task.done():
            await self.hang_up()
            await asyncio.sleep(0.005)

    def start(self):
        self.call(self.listen())
        if self.transport == "rtu":
            port = f"pty,raw,echo=0,link={self.path}"
            self.socat.spawn(["socat", port, f"tcp:127.0.0.1:{self.port},nodelay"])
            wait_for(lambda: self.server.active_connections, "socat")

    def stop(self):
        self.socat.kill()
        self.path.unlink(missing_ok=True)
        self.call(self.stop_listening())

    def close(self):
        self.stop()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()
        self.reservation.close()
