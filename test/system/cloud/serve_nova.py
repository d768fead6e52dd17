"""Runs Nova's API, conductor, scheduler and compute hosts in one process, until standard input closes.

usage: serve_nova.py FOLDER HYPERVISOR_URL HOST...    FOLDER has nova.conf. Prints the API's port once it listens.

Only the hypervisor and Glance are stand-ins. Each interface that is to be plugged is posted to HYPERVISOR_URL.
"""
import nova.monkey_patch  # noqa: F401, must come first
import contextlib
import json
import os
import sys
import types

import eventlet.wsgi
import requests
from eventlet import hubs
from oslo_log import log
from oslo_utils import netutils

netutils.get_my_ipv4 = lambda: "127.0.0.1"  # The stock helper connects a UDP socket to an outside address.

import nova.conf
from nova import config, exception, objects, service

objects.register_all()
from nova.cmd import manage
from nova.virt import fake

CONF = nova.conf.CONF
folder, hypervisor, *hosts = sys.argv[1:]


class Driver(fake.FakeLiveMigrateDriver):
    """Waits for network-vif-plugged as libvirt's driver does. Nova's own fake would hide that nobody answers."""

    def spawn(self, context, instance, *args, network_info=None, **kwargs):
        network_info = network_info or []
        events = [("network-vif-plugged", vif["id"]) for vif in network_info if vif.get("active", True) is False]
        try:
            with self.virtapi.wait_for_instance_event(instance, events, deadline=CONF.vif_plugging_timeout):
                self.plug_vifs(instance, network_info)
        except eventlet.timeout.Timeout:
            raise exception.VirtualInterfaceCreateException()
        super().spawn(context, instance, *args, network_info=network_info, **kwargs)

    def pre_live_migration(self, context, instance, block_device_info, network_info, disk_info, migrate_data):
        self.plug_vifs(instance, network_info)
        return migrate_data

    def plug_vifs(self, instance, network_info):
        for vif in network_info:
            shown = dict(host=self._host, port=vif["id"], tap=vif["devname"], mac=vif["address"], type=vif["type"])
            requests.post(hypervisor, json=shown).raise_for_status()

    def detach_interface(self, context, instance, vif):
        pass


def glance(environ, respond):
    path = environ["PATH_INFO"]
    image = dict(id=path.split("/")[-1], name="image", status="active", visibility="public", size=1, min_ram=0,
                 min_disk=0, disk_format="raw", container_format="bare", tags=[],
                 created_at="2020-01-01T00:00:00Z", updated_at="2020-01-01T00:00:00Z")
    schema = dict(name="image", properties={key: {} for key in image}, additionalProperties={"type": "string"})
    respond("200 OK", [("Content-Type", "application/json")])
    return [json.dumps(schema if "schemas" in path else image).encode()]


sys.modules["nova.virt.stand_in"] = types.SimpleNamespace(Driver=Driver)
config.parse_args(["nova", "--config-file", f"{folder}/nova.conf"])
log.setup(CONF, "nova")
images = eventlet.listen(("127.0.0.1", 0))
CONF.set_override("api_servers", [f"http://127.0.0.1:{images.getsockname()[1]}"], "glance")
eventlet.spawn(eventlet.wsgi.server, images, glance, log_output=False)

with contextlib.redirect_stdout(sys.stderr):
    cells = manage.CellV2Commands()
    manage.ApiDbCommands().sync()
    cells.map_cell0(f"sqlite:///{folder}/cell0.db")
    cells.create_cell("cell1", f"sqlite:///{folder}/cell1.db", "fake://")
    manage.DbCommands().sync()
    service.Service.create(binary="nova-conductor", topic="conductor").start()
    service.Service.create(binary="nova-scheduler", topic="scheduler").start()
    for host in hosts:
        service.Service.create(host=host, binary="nova-compute", topic="compute").start()
    cells.discover_hosts()
api = service.WSGIService("osapi_compute")
api.start()
print(api.port, flush=True)
hubs.trampoline(0, read=True)
os._exit(0)
