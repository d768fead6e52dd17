#!/usr/bin/python3
"""Runs a list of OpenStack's own API tests against a server on this machine.

usage: run.py network|access|share|storage IDENTITY_URL ADMIN_PASSWORD [LIST]

LIST defaults to the file of that name beside this one. A skipped test counts as failed.
network, access: two hosts must have reported, each with physnet1 and DHCP, in zone "nova".
share: the server must have storage back ends configured.
storage: as share, with resizing, quotas, cloning, reverting and managing turned on.
"""
import json
import multiprocessing
import os
import sys
import tempfile
import types
import unittest
import urllib.request
import warnings
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlsplit


def extension_aliases(identity, password):
    """Tempest skips by its own list of aliases, so that list is taken from the server."""
    domain = {"name": "Default"}
    auth = {
        "identity": {"methods": ["password"],
                     "password": {"user": {"name": "admin", "password": password, "domain": domain}}},
        "scope": {"project": {"name": "admin", "domain": domain}},
    }
    login = urllib.request.Request(f"{identity}/auth/tokens", json.dumps({"auth": auth}).encode(),
                                   {"Content-Type": "application/json"})
    with urllib.request.urlopen(login, timeout=30) as reply:
        token, catalog = reply.headers["X-Subject-Token"], json.load(reply)["token"]["catalog"]
    url = next(s for s in catalog if s["type"] == "network")["endpoints"][0]["url"].rstrip("/")
    listing = urllib.request.Request(f"{url}/v2.0/extensions", headers={"X-Auth-Token": token})
    with urllib.request.urlopen(listing, timeout=30) as reply:
        return [e["alias"] for e in json.load(reply)["extensions"]]


def run_class(job):
    """Returns {test id: None if it passed, else why not}."""
    name, methods = job
    warnings.simplefilter("ignore")
    from tempest.lib.services.network import subnets_client
    # Debian's build waits 10 s before each subnet delete.
    subnets_client.time = types.SimpleNamespace(sleep=lambda _: None)

    passed, problems = set(), {}

    class Result(unittest.TestResult):
        def addSuccess(self, test):
            passed.add(test._testMethodName)

        def addSkip(self, test, reason):
            problems[getattr(test, "_testMethodName", "class")] = f"skipped: {reason}"

        def addError(self, test, err):
            problems[getattr(test, "_testMethodName", "class")] = self._exc_info_to_string(err, test)[-1500:]

        addFailure = addError

    found = unittest.defaultTestLoader.loadTestsFromName(name)
    unittest.TestSuite(t for t in found if t._testMethodName in methods).run(Result())
    return {f"{name}.{m}": problems.get("class") if m in passed
            else problems.get(m) or problems.get("class") or "no such test" for m in methods}


def main(suite, identity, password, listing=None):
    if urlsplit(identity).hostname not in ("127.0.0.1", "localhost", "::1"):
        sys.exit("These tests create and delete resources: give a server on this machine.")
    classes = defaultdict(list)
    for line in Path(listing or Path(__file__).with_name(f"{suite}.txt")).read_text().split():
        name, _, method = line.rpartition(".")
        classes[name].append(method)
    aliases = extension_aliases(identity, password) if suite != "share" else ["all"]
    with tempfile.TemporaryDirectory() as work:
        Path(work, "tempest.conf").write_text(Path(__file__).with_name("tempest.conf").read_text().format(
            work=work, identity=identity, password=password, extensions=",".join(aliases),
            network=suite in ("network", "access"), share=suite in ("share", "storage"), storage=suite == "storage"))
        os.environ.update(TEMPEST_CONFIG_DIR=work, TEMPEST_CONFIG="tempest.conf")
        os.chdir(work)
        with multiprocessing.Pool(int(os.environ.get("TEMPEST_WORKERS", 3))) as pool:
            results = {k: v for r in pool.imap_unordered(run_class, classes.items()) for k, v in r.items()}
    failed = {test: why for test, why in sorted(results.items()) if why}
    for test, why in failed.items():
        print(f"FAILED {test}\n{why}\n")
    print(f"{len(results) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed or not results else 0


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5) or sys.argv[1] not in ("network", "access", "share", "storage"):
        sys.exit(__doc__)
    if os.environ.get("PYTHONHASHSEED") != "0":  # some test names come from the order of a set
        os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, "PYTHONHASHSEED": "0"})
    sys.exit(main(*sys.argv[1:]))
