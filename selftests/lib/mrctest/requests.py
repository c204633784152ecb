# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Seeded random netlink requests, drawn from the specification and mostly plausible."""

import collections
import errno
import random
import struct

from . import genl

ADDRESSES = ["fd00::1", "fd00::2", "fd00::2", "fd00::9", "10.0.0.1", "10.0.0.2", "::", "ff02::1"]
SIDS = ["5f00:0:1:2::", "5f00:0:4000:2000:6000::", "5f00::", "::"]
PREFIXES = {"fd00::": 64, "fd00::1": 128, "fd00::2": 128, "10.0.0.0": 120, "::": 0}
# Without these a request seldom gets past the first check.
KEYS = {"id", "index", "prefix", "prefix-len", "type", "probe", "plane", "peer", "source", "offset",
        "width", "base"}
FORMS = [(name, form) for name, op in genl.OPERATIONS.items() for form in ("do", "dump")
         if form in op]


class Requests:
    def __init__(self, client, seed):
        self.client = client
        self.random = random.Random(seed)
        self.made, self.succeeded = 0, collections.Counter()

    def _integer(self, spec):
        if "enum" in spec:
            return self.random.randrange(len(genl.ENUMS[spec["enum"]]))
        checks = spec.get("checks", {})
        least = checks.get("min", 0)
        most = checks.get("max", 256 ** struct.calcsize(genl.INTEGERS[spec["type"]]) - 1)
        if spec["name"] in ("id", "index", "plane", "link", "ev-profile", "cc-profile"):
            return self.random.randint(least, least + 3)
        return self.random.choice([least, most, self.random.randint(least, most),
                                   min(least + self.random.randrange(16), most),
                                   min(least + (1 << self.random.randrange(32)), most)])

    def _value(self, spec):
        if spec["type"] == "nest":
            inner = spec["nested-attributes"]
            return self._values(inner, [each["name"] for each in genl.SETS[inner]])
        if spec["type"] in genl.INTEGERS:
            return self._integer(spec)
        if spec["type"] == "binary":
            return self.random.choice(ADDRESSES if spec["name"] in ("peer", "local", "gateway")
                                      else SIDS)
        return self.random.choice(["", "a", "b" * 15])

    def _values(self, name, allowed):
        odds = self.random.choice([0.05, 0.15, 0.4])
        values = {}
        for spec in genl.SETS[name]:
            if spec["name"] not in allowed:
                continue
            if self.random.random() < (0.9 if spec["name"] in KEYS else odds):
                values[spec["name"].replace("-", "_")] = (
                    [self._value(spec) for _ in range(self.random.choice([1, 1, 2, 5]))]
                    if spec.get("multi-attr") else self._value(spec))
        if "prefix" in values:
            values["prefix"], length = self.random.choice(list(PREFIXES.items()))
            if "prefix_len" in values:
                values["prefix_len"] = length
        return values

    def _damaged(self, payload):
        payload = bytearray(payload)
        for _ in range(self.random.randint(1, 3)):
            payload[self.random.randrange(len(payload))] = self.random.randrange(256)
        return bytes(payload[:self.random.choice([None, self.random.randrange(len(payload))])])

    def send(self):
        """Any answer will do, but there has to be one."""
        name, form = self.random.choice(FORMS)
        op = genl.OPERATIONS[name]
        values = self._values(op["attribute-set"], op[form]["request"]["attributes"])
        payload = genl.encode(op["attribute-set"], values | {"ifindex": self.client.ifindex})
        if self.random.random() < 0.15:
            payload = self._damaged(payload)
        self.made += 1
        try:
            self.client.send(name, genl.ACK if form == "do" else genl.DUMP, payload)
            self.succeeded[name] += 1
        except OSError as error:
            assert error.errno in errno.errorcode, (name, values, error)
