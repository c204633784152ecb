# SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR BSD-2-Clause

name: mrc
protocol: genetlink-legacy
uapi-header: linux/mrc_netlink.h
version: 1

doc: >-
  Configuration, state and probes of Multipath Reliable Connection devices. Addresses are IPv6,
  with IPv4 mapped, and a prefix length counts all 128 bits. Changes and probes need CAP_NET_ADMIN
  over the device's namespace. A set creates or replaces its object. The header describes each
  object at more length.

definitions:
  - name: owner-len
    type: const
    value: 15
  - name: reason-len
    type: const
    value: 127
  - name: planes-max
    type: const
    value: 8
  - name: evs-max
    type: const
    value: 256
  - name: spares-max
    type: const
    value: 128
  - name: fields-max
    type: const
    value: 24
  - name: ways-max
    type: const
    value: 16777216
  - name: profiles-max
    type: const
    value: 4096
  - name: routes-max
    type: const
    value: 262144
  - name: denials-max
    type: const
    value: 4096
  - name: probe-batch-max
    type: const
    value: 256
  - name: probes-max
    type: const
    value: 4096
  - name: probe-rate-max
    type: const
    value: 250000
  - name: probe-timeout-max
    type: const
    value: 10000000
  - name: ev-type
    type: enum
    entries: [ecmp, structured, srv6]
  - name: encap
    type: enum
    entries: [none, seg6, seg6-reduced]
  - name: field-source
    type: enum
    entries: [plane, uplink, leaf, peer]
  - name: ev-state
    type: enum
    entries: [good, skip, assumed-bad, denied]
  - name: conn-type
    type: enum
    value-start: 1
    entries: [stream, rdm]
  - name: conn-state
    type: enum
    entries: [idle, connecting, ready, failed]

attribute-sets:
  - name: dev
    doc: A device. It is made and deleted by rtnetlink, as link kind mrc.
    attributes:
      - name: ifindex
        type: u32
        checks: {min: 1}
      - name: ifname
        type: string
      - name: udp-port
        type: u16
        checks: {min: 1}
        doc: By default 4971.
      - name: dscp-data
        type: u8
        checks: {max: 63}
        doc: May be trimmed. By default 10.
      - name: dscp-retx
        type: u8
        checks: {max: 63}
        doc: By default 12.
      - name: dscp-no-trim
        type: u8
        checks: {max: 63}
        doc: By default 0.
      - name: dscp-control
        type: u8
        checks: {max: 63}
        doc: By default 48.
      - name: dscp-trimmed
        type: u8
        checks: {max: 63}
        doc: By default 49.
      - name: dscp-trimmed-last-hop
        type: u8
        checks: {max: 63}
        doc: By default 50.
      - name: locator
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
        doc: The outer destinations that are accepted, by default all.
      - name: locator-len
        type: u8
        checks: {max: 128}
      - name: address
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
        multi-attr: true
        doc: Set by rtnetlink. Only the first 64 are reported.
      - name: planes
        type: u32
        doc: A bit for each plane.
      - name: usable-planes
        type: u32
        doc: Enabled, not denied, with carrier.
      - name: seg6
        type: flag
        doc: The seg6 encapsulation is available.
      - name: pkey
        type: u16
        display-hint: hex
        checks: {min: 32769}
        doc: The partition key, of a full member. By default 0xffff.

  - name: plane
    doc: An interface that carries a device's packets.
    attributes:
      - name: ifindex
        type: u32
        checks: {min: 1}
      - name: index
        type: u8
        checks: {max: 7}
      - name: link
        type: u32
        checks: {min: 1}
        doc: The ifindex of its interface.
      - name: link-name
        type: string
      - name: gateway
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
        doc: The next hop. The unspecified address sets on-link, and replies then omit it.
      - name: rate-mbps
        type: u32
        checks: {max: 100000000}
        doc: 0, the default, follows the link.
      - name: enabled
        type: u8
        checks: {max: 1}
        doc: >-
          With 0 it is drained: only receives. By default 1.
      - name: carrier
        type: u8
        doc: Up, with carrier.
      - name: resolved
        type: u8
        doc: Its gateway's MAC address is known.
      - name: mtu
        type: u32
      - name: effective-rate-mbps
        type: u32
      - name: pad
        type: pad
      - name: tx-packets
        type: u64
        doc: The mrc device's traffic only.
      - name: tx-bytes
        type: u64
        doc: From the outer IP header on.
      - name: rx-packets
        type: u64
      - name: rx-bytes
        type: u64
      - name: tx-dropped
        type: u64
      - name: exclusive
        type: flag
        doc: Fail with EEXIST if the object exists.

  - name: route
    doc: The profiles for the peers in one prefix.
    attributes:
      - name: ifindex
        type: u32
        checks: {min: 1}
      - name: prefix
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: prefix-len
        type: u8
        checks: {max: 128}
      - name: ev-profile
        type: u32
        doc: By default 0.
      - name: cc-profile
        type: u32
        doc: By default 0.
      - name: leaf
        type: u32
        doc: The value of leaf fields. By default 0.
      - name: owner
        type: string
        checks: {max-len: owner-len}
        doc: Who made it; optional.
      - name: exclusive
        type: flag
        doc: Fail with EEXIST if the object exists.

  - name: ev-profile
    doc: How the paths to a peer are made, from a list, a template or at random.
    attributes:
      - name: ifindex
        type: u32
        checks: {min: 1}
      - name: id
        type: u32
      - name: owner
        type: string
        checks: {max-len: owner-len}
      - name: type
        type: u8
        enum: ev-type
        doc: By default ecmp.
      - name: encap
        type: u8
        enum: encap
        doc: By default seg6 under SRv6.
      - name: evs
        type: u16
        checks: {min: 1, max: 256}
        doc: In use to a peer; 128 for ECMP, or 256.
      - name: spares
        type: u16
        checks: {max: 128}
        doc: At most, and by default, evs / 2.
      - name: min-active
        type: u16
        checks: {max: 256}
        doc: Paths that are never retired. By default 1.
      - name: entropy
        type: u32
        display-hint: hex
        doc: >-
          Flow label[15:0], then source port.
      - name: sid
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
        doc: The outer destination.
      - name: segment
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
        doc: Continues SID in the SRH; optional.
      - name: block-len
        type: u8
        checks: {min: 16, max: 112}
        doc: Bits before the uSIDs; 16 to 112 by 16. By default 32.
      - name: field
        type: nest
        nested-attributes: field
        multi-attr: true
      - name: entry
        type: nest
        nested-attributes: entry
        multi-attr: true
        doc: At most 384.
      - name: exclusive
        type: flag
        doc: Fail with EEXIST if the object exists.

  - name: field
    doc: Bits of a template that take the base plus the value of a source.
    attributes:
      - name: source
        type: u8
        enum: field-source
      - name: offset
        type: u8
        doc: In bits, from the most significant.
      - name: width
        type: u8
        checks: {min: 1, max: 32}
        doc: 1 to 32.
      - name: base
        type: u32
        doc: By default 0.
      - name: count
        type: u32
        checks: {min: 1}
        doc: For an uplink, which needs it.
      - name: peer-offset
        type: u8
        checks: {max: 127}
        doc: For a peer field, which needs it.

  - name: entry
    doc: One path of an explicit list.
    attributes:
      - name: plane
        type: u8
        checks: {max: 7}
      - name: entropy
        type: u32
        display-hint: hex
        doc: Optional under SRv6.
      - name: sid
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
        doc: Under SRv6.
      - name: segment
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}

  - name: cc-profile
    doc: Settings of NSCC. Those that are absent or 0 follow from the rates and the round trip.
    attributes:
      - name: ifindex
        type: u32
        checks: {min: 1}
      - name: id
        type: u32
      - name: owner
        type: string
        checks: {max-len: owner-len}
      - name: base-rtt-ns
        type: u32
        checks: {max: 1000000000}
      - name: target-delay-ns
        type: u32
        checks: {max: 1000000000}
      - name: qa-threshold-ns
        type: u32
        checks: {max: 1000000000}
      - name: adjust-period-ns
        type: u32
        checks: {max: 1000000000}
      - name: adjust-bytes
        type: u32
        checks: {max: 268435456}
      - name: max-cwnd
        type: u32
        checks: {max: 268435456}
        doc: In bytes.
      - name: fi
        type: u32
        checks: {max: 268435456}
        doc: In bytes.
      - name: eta
        type: u32
        checks: {max: 268435456}
        doc: In bytes.
      - name: fi-scale
        type: u32
        checks: {max: 64000}
        doc: In thousandths.
      - name: gamma
        type: u32
        checks: {max: 1000}
        doc: In thousandths.
      - name: max-md-jump
        type: u32
        checks: {max: 1000}
        doc: In thousandths.
      - name: qa-gate
        type: u8
        checks: {max: 8}
      - name: disable-qa
        type: flag
      - name: exclusive
        type: flag
        doc: Fail with EEXIST if the object exists.

  - name: denial
    doc: Forbids the paths that meet all of its conditions to everything but probes.
    attributes:
      - name: ifindex
        type: u32
        checks: {min: 1}
      - name: id
        type: u32
        doc: Chosen by the kernel.
      - name: owner
        type: string
        checks: {max-len: owner-len}
      - name: reason
        type: string
        checks: {max-len: reason-len}
      - name: plane
        type: u8
        checks: {max: 7}
      - name: usid
        type: u16
        display-hint: hex
        checks: {min: 1}
      - name: next-usid
        type: u16
        display-hint: hex
        checks: {min: 1}
      - name: sid
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: sid-mask
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
        doc: By default all ones.
      - name: entropy
        type: u32
        display-hint: hex
      - name: entropy-mask
        type: u32
        display-hint: hex
        doc: By default all ones.
      - name: ev-profile
        type: u32
      - name: peer
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: peer-len
        type: u8
        checks: {max: 128}
        doc: By default 128.
      - name: exclusive
        type: flag
        doc: Fail with EEXIST if the object exists.

  - name: path
    doc: One path to one peer.
    attributes:
      - name: ifindex
        type: u32
        checks: {min: 1}
      - name: peer
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: local
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: ev-profile
        type: u32
        doc: The one in effect.
      - name: plane
        type: u8
      - name: entropy
        type: u32
        display-hint: hex
      - name: variants
        type: u16
        doc: EVs, from entropy up, that take this path.
      - name: encap
        type: u8
        enum: encap
      - name: sid
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: segment
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: state
        type: u8
        enum: ev-state
      - name: spare
        type: flag
      - name: pad
        type: pad
      - name: rtt-ns
        type: u64
      - name: packets
        type: u64
      - name: losses
        type: u64

  - name: conn
    doc: A queue pair. Only its owner and administrators are told the two QPNs.
    attributes:
      - name: ifindex
        type: u32
        checks: {min: 1}
        doc: 0 before it has a device.
      - name: type
        type: u8
        enum: conn-type
      - name: state
        type: u8
        enum: conn-state
      - name: error
        type: u32
        doc: A positive errno, once failed.
      - name: local
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: local-port
        type: u16
      - name: local-qpn
        type: u32
      - name: peer
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: peer-port
        type: u16
      - name: peer-qpn
        type: u32
      - name: uid
        type: u32
      - name: pad
        type: pad
      - name: inode
        type: u64
        doc: Its socket's, as under /proc/PID/fd.
      - name: pmtu
        type: u32
      - name: srtt-ns
        type: u64
      - name: base-rtt-ns
        type: u64
      - name: cwnd
        type: u32
      - name: inflight
        type: u32
      - name: window
        type: u32
      - name: tx-bytes
        type: u64
      - name: rx-bytes
        type: u64
      - name: retransmits
        type: u64
      - name: plane-packets
        type: binary
        sub-type: u64
        doc: Writes sent on each plane.

  - name: stats
    doc: A device's counters.
    attributes:
      - name: ifindex
        type: u32
        checks: {min: 1}
      - name: counter
        type: nest
        nested-attributes: counter
        multi-attr: true

  - name: counter
    doc: One counter. Names are permanent; their order and number are not.
    attributes:
      - name: name
        type: string
      - name: pad
        type: pad
      - name: value
        type: u64

  - name: batch
    doc: Probes that are sent, and reported, together.
    attributes:
      - name: ifindex
        type: u32
        checks: {min: 1}
      - name: pad
        type: pad
      - name: cookie
        type: u64
        doc: By default 0.
      - name: timeout-us
        type: u32
        checks: {min: 1, max: 10000000}
        doc: By default 1000000.
      - name: probe
        type: nest
        nested-attributes: probe
        multi-attr: true
      - name: result
        type: nest
        nested-attributes: result
        multi-attr: true

  - name: probe
    doc: An endpoint request to a peer, or with no peer to ourselves by way of a SID.
    attributes:
      - name: plane
        type: u8
        checks: {max: 7}
      - name: peer
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: local
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
        doc: One of the device's by default.
      - name: entropy
        type: u32
        display-hint: hex
        doc: By default 0xc000.
      - name: sid
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
        doc: With none it is not encapsulated.
      - name: segment
        type: binary
        display-hint: ipv6
        checks: {exact-len: 16}
      - name: encap
        type: u8
        enum: encap
        doc: By default seg6-reduced with a SID.
      - name: size
        type: u16
        doc: Pads the outer IP packet to this, less 0 to 3.
      - name: dscp
        type: u8
        checks: {max: 63}
        doc: The device's control class by default.
      - name: port-status
        type: u32
        doc: Makes it a port status update with this mask.

  - name: result
    doc: The outcome of one probe.
    attributes:
      - name: error
        type: u32
        doc: A positive errno.
      - name: plane
        type: u8
        doc: Where the answer came in.
      - name: pad
        type: pad
      - name: rtt-ns
        type: u64
        doc: The peer's service time included.

operations:
  list:
    - name: dev-get
      doc: Get a device, or dump all.
      attribute-set: dev
      do:
        request:
          attributes: [ifindex]
        reply:
          attributes: &dev [
            ifindex, ifname, udp-port, dscp-data, dscp-retx, dscp-no-trim, dscp-control,
            dscp-trimmed, dscp-trimmed-last-hop, locator, locator-len, address, planes,
            usable-planes, seg6, pkey
          ]
      dump:
        request:
          attributes: [ifindex]
        reply:
          attributes: *dev
    - name: dev-set
      doc: Change the settings that are named.
      attribute-set: dev
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [
            ifindex, udp-port, dscp-data, dscp-retx, dscp-no-trim, dscp-control,
            dscp-trimmed, dscp-trimmed-last-hop, locator, locator-len, pkey
          ]
    - name: dev-ntf
      doc: A device's settings changed.
      notify: dev-get
      mcgrp: config

    - name: plane-get
      doc: Get a plane, or dump them.
      attribute-set: plane
      do:
        request:
          attributes: [ifindex, index]
        reply:
          attributes: &plane [
            ifindex, index, link, link-name, gateway, rate-mbps, enabled, carrier, resolved,
            mtu, effective-rate-mbps, tx-packets, tx-bytes, rx-packets, rx-bytes, tx-dropped
          ]
      dump:
        request:
          attributes: [ifindex]
        reply:
          attributes: *plane
    - name: plane-set
      doc: Add a plane, or change what is named.
      attribute-set: plane
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [ifindex, index, link, gateway, rate-mbps, enabled, exclusive]
    - name: plane-del
      doc: Delete a plane.
      attribute-set: plane
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [ifindex, index]
    - name: plane-ntf
      doc: A plane was added, or it or its interface changed.
      notify: plane-get
      mcgrp: config
    - name: plane-del-ntf
      doc: A plane was deleted.
      notify: plane-get
      mcgrp: config

    - name: route-get
      doc: Get the longest route that covers an address, or dump them.
      attribute-set: route
      do:
        request:
          attributes: [ifindex, prefix]
        reply:
          attributes: &route [ifindex, prefix, prefix-len, ev-profile, cc-profile, leaf, owner]
      dump:
        request:
          attributes: [ifindex]
        reply:
          attributes: *route
    - name: route-set
      doc: Add or replace a route.
      attribute-set: route
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [
            ifindex, prefix, prefix-len, ev-profile, cc-profile, leaf, owner, exclusive
          ]
    - name: route-del
      doc: Delete a route.
      attribute-set: route
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [ifindex, prefix, prefix-len]
    - name: route-ntf
      doc: A route was added or changed.
      notify: route-get
      mcgrp: config
    - name: route-del-ntf
      doc: A route was deleted.
      notify: route-get
      mcgrp: config

    - name: ev-profile-get
      doc: Get an EV profile, or dump them.
      attribute-set: ev-profile
      do:
        request:
          attributes: [ifindex, id]
        reply:
          attributes: &ev-profile [
            ifindex, id, owner, type, encap, evs, spares, min-active, entropy, sid, segment,
            block-len, field, entry
          ]
      dump:
        request:
          attributes: [ifindex]
        reply:
          attributes: *ev-profile
    - name: ev-profile-set
      doc: Add or replace an EV profile.
      attribute-set: ev-profile
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [
            ifindex, id, owner, type, encap, evs, spares, min-active, entropy, sid, segment,
            block-len, field, entry, exclusive
          ]
    - name: ev-profile-del
      doc: Delete an EV profile that no route uses, or reset profile 0.
      attribute-set: ev-profile
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [ifindex, id]
    - name: ev-profile-ntf
      doc: An EV profile was added or changed.
      notify: ev-profile-get
      mcgrp: config
    - name: ev-profile-del-ntf
      doc: An EV profile was deleted.
      notify: ev-profile-get
      mcgrp: config

    - name: cc-profile-get
      doc: Get a congestion profile, or dump them.
      attribute-set: cc-profile
      do:
        request:
          attributes: [ifindex, id]
        reply:
          attributes: &cc-profile [
            ifindex, id, owner, base-rtt-ns, target-delay-ns, qa-threshold-ns,
            adjust-period-ns, adjust-bytes, max-cwnd, fi, eta, fi-scale, gamma, max-md-jump,
            qa-gate, disable-qa
          ]
      dump:
        request:
          attributes: [ifindex]
        reply:
          attributes: *cc-profile
    - name: cc-profile-set
      doc: Add or replace a congestion profile.
      attribute-set: cc-profile
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [
            ifindex, id, owner, base-rtt-ns, target-delay-ns, qa-threshold-ns,
            adjust-period-ns, adjust-bytes, max-cwnd, fi, eta, fi-scale, gamma, max-md-jump,
            qa-gate, disable-qa, exclusive
          ]
    - name: cc-profile-del
      doc: Delete a congestion profile that no route uses, or reset profile 0.
      attribute-set: cc-profile
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [ifindex, id]
    - name: cc-profile-ntf
      doc: A congestion profile was added or changed.
      notify: cc-profile-get
      mcgrp: config
    - name: cc-profile-del-ntf
      doc: A congestion profile was deleted.
      notify: cc-profile-get
      mcgrp: config

    - name: denial-get
      doc: Dump the denials.
      attribute-set: denial
      dump:
        request:
          attributes: [ifindex]
        reply:
          attributes: [
            ifindex, id, owner, reason, plane, usid, next-usid, sid, sid-mask, entropy,
            entropy-mask, ev-profile, peer, peer-len
          ]
    - name: denial-set
      doc: Add a denial, or change the reason of the one with this owner and these conditions.
      attribute-set: denial
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [
            ifindex, owner, reason, plane, usid, next-usid, sid, sid-mask, entropy,
            entropy-mask, ev-profile, peer, peer-len, exclusive
          ]
    - name: denial-del
      doc: Delete a denial by id, or else by owner and conditions.
      attribute-set: denial
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [
            ifindex, id, owner, reason, plane, usid, next-usid, sid, sid-mask, entropy,
            entropy-mask, ev-profile, peer, peer-len
          ]
    - name: denial-ntf
      doc: A denial was added or changed.
      notify: denial-get
      mcgrp: config
    - name: denial-del-ntf
      doc: A denial was deleted.
      notify: denial-get
      mcgrp: config

    - name: path-get
      doc: Dump the paths of the peers in use.
      attribute-set: path
      dump:
        request:
          attributes: [ifindex, peer]
        reply:
          attributes: [
            ifindex, peer, local, ev-profile, plane, entropy, variants, encap, sid, segment,
            state, spare, rtt-ns, packets, losses
          ]
    - name: path-resolve
      doc: Dump the paths that a peer would get.
      attribute-set: path
      dump:
        request:
          attributes: [ifindex, peer, ev-profile]
        reply:
          attributes: [
            ifindex, peer, local, ev-profile, plane, entropy, variants, encap, sid, segment,
            state
          ]
    - name: path-ntf
      doc: A path was retired or revived.
      notify: path-get
      mcgrp: paths

    - name: conn-get
      doc: Dump the queue pairs.
      attribute-set: conn
      dump:
        request:
          attributes: [ifindex]
        reply:
          attributes: [
            ifindex, type, state, error, local, local-port, local-qpn, peer, peer-port,
            peer-qpn, uid, inode, pmtu, srtt-ns, base-rtt-ns, cwnd, inflight, window,
            tx-bytes, rx-bytes, retransmits, plane-packets
          ]
    - name: stats-get
      doc: Get a device's counters, or dump those of all.
      attribute-set: stats
      do:
        request:
          attributes: [ifindex]
        reply:
          attributes: &stats [ifindex, counter]
      dump:
        request:
          attributes: [ifindex]
        reply:
          attributes: *stats

    - name: probe
      doc: >-
        Send a batch of probes, and return at once. Fails with EBUSY if too many are unreported,
        or EAGAIN if the rate is too high.
      attribute-set: batch
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [ifindex, cookie, timeout-us, probe]
    - name: probe-ntf
      doc: >-
        The outcome of a batch, sent only to the socket that asked, once all its probes are
        answered or at its timeout.
      attribute-set: batch
      event:
        attributes: [ifindex, cookie, result]

mcast-groups:
  list:
    - name: config
    - name: paths
