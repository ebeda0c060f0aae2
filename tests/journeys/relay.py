"""Stands between the browser and the gateway, so that a test can stall or break their line."""

import contextlib
import socket
import socketserver
import threading

import httpx


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, gateway):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.stall_at = None  # A reply stops short of these bytes.
        self.is_down = False
        self._gateway = "127.0.0.1", httpx.URL(gateway).port
        self._lines = set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.go_down()
        self.shutdown()
        self.server_close()

    def go_down(self):
        self.is_down, self.stall_at = True, None
        _hang_up(*self._lines)

    def finish_request(self, browser, _):
        if self.is_down:
            return
        with socket.create_connection(self._gateway) as gateway:
            for end in (browser, gateway):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._lines.add(browser)
            threading.Thread(target=self._reply, args=[gateway, browser], daemon=True).start()
            with contextlib.suppress(OSError):
                while data := browser.recv(1 << 16):
                    gateway.sendall(data)
            _hang_up(gateway)

    def _reply(self, gateway, browser):
        with contextlib.suppress(OSError):
            while data := gateway.recv(1 << 16):
                if (marker := self.stall_at) and marker in data:
                    browser.sendall(data.partition(marker)[0])
                    return
                browser.sendall(data)
        _hang_up(browser)


def _hang_up(*ends):
    for end in ends:
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
