"""Runs AddressFilter as nova-scheduler does. Reads a JSON list of requests, and prints what became of each."""

import json
import logging
import sys
import uuid

import nova.conf
from nova import objects

objects.register_all()

from nova.scheduler import filters, host_manager  # noqa: E402

CONF = nova.conf.CONF
CONF(["--config-file", sys.argv[1]])

records = []
collector = logging.Handler()
collector.emit = records.append
logging.getLogger().addHandler(collector)
logging.getLogger("keystoneauth.session").setLevel(logging.DEBUG)

handler = filters.HostFilterHandler()
classes = handler.get_matching_classes(CONF.filter_scheduler.available_filters)
enabled = [each() for each in classes if each.__name__ in CONF.filter_scheduler.enabled_filters]


def host_state(name):
    host, _, node = name.partition("/")
    state = host_manager.HostState(host, node or f"{host}.example", str(uuid.uuid4()))
    state.hypervisor_type = "ironic" if node else "QEMU"
    return state


def schedule(hosts, networks=None, instances=1, rebuild=False):
    records.clear()
    spec = objects.RequestSpec(
        instance_uuid=str(uuid.uuid4()),
        flavor=objects.Flavor(root_gb=1, ephemeral_gb=0, memory_mb=1, vcpus=1),
        numa_topology=None,
        pci_requests=None,
        scheduler_hints={"_nova_check_type": ["rebuild"]} if rebuild else {},
    )
    if networks is not None:
        spec.requested_networks = objects.NetworkRequestList(objects=[objects.NetworkRequest(**n) for n in networks])
    states, passed = [host_state(name) for name in hosts], []
    for index in range(instances):
        states = handler.get_filtered_objects(enabled, states, spec, index)
        passed.append([state.nodename if state.hypervisor_type == "ironic" else state.host for state in states])
        if states:
            states[0].consume_from_request(spec)
    messages = [(record.levelname, record.getMessage()) for record in records]
    return {
        "passed": passed,
        "calls": sum(text.startswith("REQ:") and "/candidates" in text for _, text in messages),
        "warnings": [text for level, text in messages if level == "WARNING" and "Berth" in text],
    }


json.dump([schedule(**request) for request in json.load(sys.stdin)], sys.stdout)
