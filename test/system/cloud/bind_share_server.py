"""Has Manila's own NeutronBindNetworkPlugin get a share server's ports, and prints their allocations.

usage: bind_share_server.py MANILA_CONF PROJECT NETWORK SUBNET
"""
import json
import sys
from unittest import mock

from oslo_config import cfg
from oslo_utils import netutils

netutils.get_my_ipv4 = lambda: "127.0.0.1"  # The stock helper connects a UDP socket to an outside address.

from manila.common import config  # noqa: F401, registers the options
from manila.network.neutron import neutron_network_plugin

conf, project, network, subnet = sys.argv[1:]
cfg.CONF(["--config-file", conf], project="manila")
plugin = neutron_network_plugin.NeutronBindNetworkPlugin()
plugin.db = mock.Mock()
plugin.db.network_allocation_create.side_effect = lambda _context, values: values
plugin.db.network_allocation_update.side_effect = lambda _context, id, values: dict(values, id=id)
share_subnet = dict(id="subnet", neutron_net_id=network, neutron_subnet_id=subnet)
ports = plugin.allocate_network(None, dict(id="server"), dict(id="network", project_id=project), share_subnet, count=2)
print(json.dumps(ports))
