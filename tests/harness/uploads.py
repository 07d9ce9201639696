"""Uploads that stop part-way, as a slow or stuck caller's do."""

import socket

from tests.harness.service import new_id


def begin_upload(service, length, sent=b"", key=None):
    connection = socket.create_connection(("127.0.0.1", service.port), timeout=30)
    head = f"POST /v1/sessions/{new_id()}/rounds HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    head += f"Authorization: Bearer {key}\r\n" if key else ""
    connection.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode() + sent)
    return connection


def status(connection):
    with connection:
        return int(connection.recv(65536).split()[1])
