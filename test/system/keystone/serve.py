"""Serves OpenStack Keystone on loopback, on sqlite, until standard input closes.

usage: serve.py FOLDER PORT PASSWORD    Prints the port once it listens; 0 picks a free one.

The first start in a folder makes user and project "admin". A later one keeps the data and the tokens.
"""
import os
import sqlite3
import sys
import threading
from pathlib import Path
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer


class Quiet(WSGIRequestHandler):
    def log_message(self, *args):
        pass


folder, port, password = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
del sys.argv[1:]
is_new = not (folder / "keystone.conf").exists()
(folder / "keystone.conf").write_text(f"""
[DEFAULT]
log_file = {folder}/keystone.log
[database]
connection = sqlite:///{folder}/keystone.db
sqlite_synchronous = false
[identity]
password_hash_rounds = 4
[fernet_tokens]
key_repository = {folder}/keys
[fernet_receipts]
key_repository = {folder}/keys
[credential]
key_repository = {folder}/keys
""")
os.environ["OS_KEYSTONE_CONFIG_DIR"] = str(folder)

# One thread, for sqlite's sake; the other callers queue.
WSGIServer.request_queue_size = 128
server = WSGIServer(("127.0.0.1", port), Quiet)
url = f"http://127.0.0.1:{server.server_port}/v3"

# Importing Keystone takes seconds, so this one process also does the work of keystone-manage.
from cryptography.fernet import Fernet
from keystone.cmd.bootstrap import Bootstrapper
from keystone.common.sql import upgrades
from keystone.server import backends
from keystone.server.wsgi import initialize_public_application

if is_new:
    (folder / "keys").mkdir(mode=0o700)
    (folder / "keys" / "0").write_bytes(Fernet.generate_key())
    sqlite3.connect(folder / "keystone.db").execute("pragma journal_mode=wal")
server.set_app(initialize_public_application())
if is_new:
    upgrades.offline_sync_database_to_version()
    # The application has loaded the back ends, and Keystone refuses to load them twice.
    backends.load_backends = dict
    first = Bootstrapper()
    first.admin_password = password
    first.admin_username = first.project_name = first.admin_role_name = "admin"
    first.service_name, first.region_id = "keystone", "RegionOne"
    first.public_url = first.internal_url = first.admin_url = url
    first.bootstrap()

threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
