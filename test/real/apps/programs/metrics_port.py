"""Listens as an exporter inside a worker does."""

import socket

listener = socket.create_server(("0.0.0.0", 9808))
