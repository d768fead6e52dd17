"""A filter for Nova's scheduler that passes only the hosts on which Berth can give an instance its addresses.

Put this file on nova-scheduler's Python path, and in nova.conf:

    [filter_scheduler]
    available_filters = nova.scheduler.filters.all_filters
    available_filters = berth_nova.AddressFilter
    enabled_filters = ComputeFilter,AddressFilter
"""

from __future__ import annotations

import collections
import dataclasses
import functools
import re
import urllib.parse
from collections.abc import Iterable

import nova.conf
from keystoneauth1 import adapter, exceptions, loading
from nova import objects, utils
from nova.scheduler import filters, host_manager
from nova.scheduler import utils as scheduler_utils
from oslo_config import cfg
from oslo_log import log

CONF = nova.conf.CONF
CONF.register_opts(
    [
        cfg.URIOpt("url", help="Berth's root. By default, the network endpoint without its last part, /network."),
        cfg.FloatOpt("timeout", default=3, min=0.1, help="Seconds to wait for Berth, and for Keystone."),
    ],
    group="berth",
)

# Below "nova", so that the logging that is configured for Nova applies.
LOG = log.getLogger("nova.scheduler.filters.berth")


@dataclasses.dataclass(frozen=True)
class Segment:
    id: str
    # How many more ports it has addresses for. None if the port draws none.
    room: int | None


# Where one network interface can go: for each host, its segments in the order in which Berth draws from them.
Reach = dict[str, list[Segment]]


class AddressFilter(filters.BaseHostFilter):
    """Asks Berth once for each network or port of a request, however many hosts and instances the request has."""

    def filter_all(
        self, filter_obj_list: Iterable[host_manager.HostState], spec_obj: objects.RequestSpec
    ) -> list[host_manager.HostState]:
        hosts = list(filter_obj_list)
        if scheduler_utils.request_is_rebuild(spec_obj):
            return hosts
        # Nova filters again for each instance, with the same spec. The filter itself is shared by all requests.
        if not hasattr(spec_obj, "_berth_ledger"):
            spec_obj._berth_ledger = Ledger(self._reaches(spec_obj), hosts)
        return spec_obj._berth_ledger.with_room(hosts)

    def host_passes(self, host_state: host_manager.HostState, spec_obj: objects.RequestSpec) -> bool:
        return bool(self.filter_all([host_state], spec_obj))

    def _reaches(self, spec: objects.RequestSpec) -> list[Reach]:
        """One for each interface that Berth has an answer for. None at all lets every host pass."""
        requests = spec.requested_networks if "requested_networks" in spec else []
        paths = [path for path in map(candidates_path, requests) if path]
        try:
            answers = {path: self._ask(path) for path in dict.fromkeys(paths)}
        except Exception as error:
            # Whatever went wrong, a boot that may fail is better than one that surely does.
            LOG.warning("Berth could not be asked for candidates, so every host passes: %r", error)
            return []
        return [answers[path] for path in paths if answers[path] is not None]

    def _ask(self, path: str) -> Reach | None:
        root = CONF.berth.url or re.sub(r"/network(/v2\.0)?/?$", "", self._network.get_endpoint())
        try:
            answer = self._network.get(f"{root.rstrip('/')}/v1{path}", raise_exc=True).json()
        except exceptions.NotFound:
            LOG.warning("Berth at %s does not know %s, which therefore rules out no host", root, path)
            return None
        reach: Reach = {}
        for shown in answer["segments"]:
            segment = Segment(shown["id"], shown["room"])
            for host in shown["hosts"]:
                reach.setdefault(host, []).append(segment)
        return reach

    @functools.cached_property
    def _network(self) -> adapter.Adapter:
        """Logged in as [neutron] says, but with a short timeout. It keeps its token between requests."""
        session = loading.load_session_from_conf_options(CONF, "neutron", timeout=CONF.berth.timeout)
        auth = loading.load_auth_from_conf_options(CONF, "neutron")
        return utils.get_ksa_adapter("network", ksa_auth=auth, ksa_session=session)


def candidates_path(request: objects.NetworkRequest) -> str | None:
    """A move names both the port and its network. The port decides, since it has its addresses already."""
    if request.port_id:
        return f"/ports/{request.port_id}/candidates?detail=true"
    if not request.network_id or request.auto_allocate or request.no_allocate:
        return None
    query = {"detail": "true", **({"ip_address": str(request.address)} if request.address else {})}
    return f"/networks/{urllib.parse.quote(request.network_id, safe='')}/candidates?{urllib.parse.urlencode(query)}"


class Ledger:
    """The addresses that one request has promised so far. Its instances get their ports only after it has ended."""

    def __init__(self, reaches: list[Reach], hosts: list[host_manager.HostState]) -> None:
        self._reaches = reaches
        self._promised: collections.Counter[str] = collections.Counter()
        # Nova does not tell a filter which host it chose, but it counts the instance there.
        self._counted = {host: host.num_instances for host in hosts}

    def with_room(self, hosts: list[host_manager.HostState]) -> list[host_manager.HostState]:
        for host, counted in self._counted.items():
            for _ in range(host.num_instances - counted):
                self._promised.update(self._draws(host))
            self._counted[host] = host.num_instances
        return [host for host in hosts if self._draws(host) is not None]

    def _draws(self, host: host_manager.HostState) -> list[str] | None:
        """The segment from which each interface of one more instance would draw, or None if one has none."""
        # Ironic binds a port to the node, and not to the service that manages it.
        name = host.nodename if host.hypervisor_type == "ironic" else host.host
        drawn: list[str] = []
        for reach in self._reaches:
            for segment in reach.get(name, []):
                if segment.room is None:
                    break
                if self._promised[segment.id] + drawn.count(segment.id) < segment.room:
                    drawn.append(segment.id)
                    break
            else:
                return None
        return drawn
