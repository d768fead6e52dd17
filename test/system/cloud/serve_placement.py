"""Serves OpenStack Placement on loopback, behind Keystone, until standard input closes.

usage: serve_placement.py FOLDER    FOLDER has placement.conf. Prints the port once it listens.
"""
import os
import sys
import threading
from wsgiref.simple_server import WSGIServer, make_server

os.environ["OS_PLACEMENT_CONFIG_DIR"] = sys.argv.pop()
from placement.wsgi import init_application

# One thread, for sqlite's sake; the other callers queue.
WSGIServer.request_queue_size = 128
server = make_server("127.0.0.1", 0, init_application())
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
