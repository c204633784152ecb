# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
#
# After a change, run scripts/netlink-gen. The generator accepts no other licence line.
---
name: mrc
# Linux 6.12 allows uns-admin-perm in this schema only. No other legacy feature is used.
protocol: genetlink-legacy
uapi-header: linux/mrc_netlink.h
version: 1

doc: |
  Configuration, state and probes of Multipath Reliable Connection (MRC) devices. The devices
  themselves are created and deleted by rtnetlink, as link kind "mrc".

  MRC spreads a connection's packets over many paths on up to eight independent networks, called
  planes. An entropy value (EV) in each packet selects the path: 32 bits, of which the upper 16 go
  in the IPv6 flow label and the lower 16 are the UDP source port. Under SRv6 the outer destination
  address, or segment identifier (SID), also lists the switches, each as a 16-bit micro-SID (uSID).

  Each kind of object has its own attribute set, at the top level of a message. A reply has the
  command of its request. Addresses are IPv6, with IPv4 mapped, and a prefix length counts all 128
  bits, so 10.0.0.0/8 has length 104. Integers are in host byte order. Strings end in NUL and hold
  no control characters. Nests need NLA_F_NESTED. No message is longer than 32 KiB.

  Anyone may read. Changes and probes need CAP_NET_ADMIN over the network namespace. A set creates
  its object if necessary. A set that changes nothing has no effect on traffic, and sends no
  notification.

  A dump of configuration, or of path-resolve, has NLM_F_DUMP_INTR if what it lists changed while
  it was being read. Dumps of live paths, connections and counters never do, since those change all
  the time; an entry that comes or goes meanwhile may or may not be listed.

definitions:
  - name: owner-len
    type: const
    value: 15
    doc: The longest owner, without its NUL.
  - name: reason-len
    type: const
    value: 127
    doc: The longest reason of a denial, without its NUL.
  - name: planes-max
    type: const
    value: 8
  - name: evs-max
    type: const
    value: &evs-max 256
  - name: spares-max
    type: const
    value: &spares-max 128
  - name: fields-max
    type: const
    value: 24
  - name: ways-max
    type: const
    value: 16777216
    doc: The most combinations of a template's uplink fields. Under SRv6 the limit is 65536.
  - name: profiles-max
    type: const
    value: 4096
    doc: The most profiles of each kind on a device.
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
    doc: The most probes on a device whose results have not been reported yet.
  - name: probe-rate-max
    type: const
    value: 250000
    doc: The most probes that a device sends in a second.
  - name: probe-timeout-max
    type: const
    value: &probe-timeout-max 10000000
    doc: In microseconds.
  - name: ev-type
    type: enum
    doc: how switches choose a packet's path
    entries:
      - {name: ecmp, doc: by a hash of the entropy value (EV)}
      - {name: structured, doc: by bit fields of the EV; IPv6 only}
      - {name: srv6, doc: by the uSIDs in the outer destination address; IPv6 only}
  - name: encap
    type: enum
    doc: the SRv6 encapsulation of a path
    entries:
      - {name: none, doc: no outer header}
      - {name: seg6, doc: an outer IPv6 header and a segment routing header (SRH)}
      - {name: seg6-reduced, doc: an outer IPv6 header; an SRH only if there is a segment}
  - name: field-source
    type: enum
    doc: the value that a template's field takes
    entries:
      - {name: plane, doc: the plane's index}
      - {name: uplink, doc: each of 0 to count - 1; several uplinks give every combination}
      - {name: leaf, doc: the leaf attribute of the peer's route}
      - {name: peer, doc: bits of the peer's address}
  - name: ev-state
    type: enum
    doc: the state of a path
    entries:
      - {name: good, doc: fit for use}
      - {name: skip, doc: congested; it misses its next turn}
      - {name: assumed-bad, doc: retired as faulty until it is shown to work again}
      - {name: denied, doc: forbidden by a denial}
  - name: conn-type
    type: enum
    value-start: 1
    entries: [stream, rdm]
  - name: conn-state
    type: enum
    entries: [idle, connecting, ready, failed, listening]

attribute-sets:
  - name: dev
    doc: >-
      An mrc device. The two DSCPs that mark trimmed packets must differ from the four that the
      device sends.
    attributes:
      - &ifindex
        name: ifindex
        type: u32
        checks: {min: 1}
        doc: >-
          The mrc device. Every request needs it, except that a dump without it covers all the
          devices of the namespace.
      - name: ifname
        type: string
      - name: udp-port
        type: u16
        checks: {min: 1}
        doc: The destination port of packets in both directions. By default 4971.
      - name: dscp-data
        <<: &dscp {type: u8, checks: {max: 63}}
        doc: For data, which a congested switch may trim to its headers. By default 10.
      - name: dscp-retx
        <<: *dscp
        doc: For retransmitted data. By default 12.
      - name: dscp-no-trim
        <<: *dscp
        doc: For data to a peer that does not answer trimmed packets. By default 0.
      - name: dscp-control
        <<: *dscp
        doc: For acknowledgements and probes. By default 48.
      - name: dscp-trimmed
        <<: *dscp
        doc: What a switch writes in a packet that it trims. By default 49.
      - name: dscp-trimmed-last-hop
        <<: *dscp
        doc: The same, for the last switch of a path. By default 50.
      - name: locator
        <<: &address {type: binary, display-hint: ipv6, checks: {exact-len: 16}}
        doc: >-
          An encapsulated packet is accepted if its inner destination is an address of the device,
          and its outer destination is that address or lies in this prefix. By default ::/0.
      - name: locator-len
        <<: &prefix-len {type: u8, checks: {max: 128}}
      - name: address
        <<: *address
        multi-attr: true
        doc: The device's addresses, which rtnetlink sets. Only the first 64 are reported.
      - name: planes
        type: u32
        doc: Bit n is set if plane n exists.
      - name: usable-planes
        type: u32
        doc: Bit n is set if plane n is enabled, is not denied, and has carrier.
      - name: seg6
        type: flag
        doc: This kernel supports the encapsulation seg6.
      - name: pkey
        type: u16
        display-hint: hex
        # Outside the range of an s16, the generator takes a missing max as 0.
        checks: {min: 0x8001, max: 0xffff}
        doc: The InfiniBand partition key, which must be a full member's. By default 0xffff.

  - name: plane
    doc: >-
      An interface that connects a device to one plane. Setting or clearing an interface's master
      by rtnetlink also adds or deletes a plane.
    attributes:
      - *ifindex
      - name: index
        <<: &plane-index {type: u8, checks: {max: 7}}
      - name: link
        type: u32
        checks: {min: 1}
        doc: The ifindex of the plane's interface. A new plane needs it, and it cannot change.
      - name: link-name
        type: string
      - name: gateway
        <<: *address
        doc: The next hop. The unspecified address means that peers are on-link; replies omit it.
      - name: rate-mbps
        type: u32
        checks: {max: 100000000}
        doc: With 0, the default, the rate is the interface's speed.
      - name: enabled
        type: u8
        checks: {max: 1}
        doc: By default 1. A plane with 0 is drained; it still receives, but sends only probes.
      - name: carrier
        type: u8
        doc: 1 if the interface is up and has carrier.
      - name: resolved
        type: u8
        doc: 1 if the gateway's MAC address is known.
      - name: mtu
        type: u32
      - name: effective-rate-mbps
        type: u32
      - &pad {name: pad, type: pad}
      - name: tx-packets
        type: u64
        doc: The plane's counters cover the mrc device's traffic only.
      - name: tx-bytes
        type: u64
        doc: Bytes are counted from the outer IP header on.
      - name: rx-packets
        type: u64
      - name: rx-bytes
        type: u64
      - name: tx-dropped
        type: u64
      - &exclusive
        name: exclusive
        type: flag
        doc: Makes a set fail with EEXIST if its object exists.

  - name: route
    doc: >-
      Assigns profiles to the peers in a prefix. A peer that no route covers gets the two profiles
      with id 0. A peer can be reached by MRC if one of these routes, or the IP routing table,
      leads to it through the device. Ordinary IP traffic follows the IP routing table alone.
    attributes:
      - *ifindex
      - name: prefix
        <<: *address
      - name: prefix-len
        <<: *prefix-len
      - name: ev-profile
        type: u32
        doc: By default 0.
      - name: cc-profile
        type: u32
        doc: By default 0.
      - name: leaf
        type: u32
        doc: The peers' leaf switch, for the EV profile's leaf fields. By default 0.
      - &owner
        name: owner
        type: string
        checks: {max-len: owner-len}
        doc: An optional label that says who made the object.
      - *exclusive

  - name: ev-profile
    doc: |
      Says which paths lead to a peer. Profile 0 always exists, and starts with type ecmp.

      A profile that has entries uses them as its list of paths. Without entries, type ecmp draws
      EVs at random, and the other types write each field into a template: the 32 bits of entropy,
      or the 256 bits of sid and segment. Fields other than uplinks are also written into entries.

      For example, take a host under leaf switch 5 of a fabric with 256 spines, where a uSID is 3
      bits of role, 3 of plane and 10 of index, and peers have the address fd00:0:LEAF:PORT::1.
      Then sid is ``5f00:0:2005:4000:2000:6000::`` and the fields are:

      - plane: at each of the offsets 35, 51, 67 and 83, width 3
      - uplink: offset 54, width 10, count 256
      - leaf: offset 70, width 10
      - peer: offset 86, width 10, peer-offset 54

      Peers under the host's own leaf need a second profile, with a shorter path.
    attributes:
      - *ifindex
      - name: id
        type: u32
      - *owner
      - name: type
        type: u8
        enum: ev-type
        doc: By default ecmp.
      - name: encap
        type: u8
        enum: encap
        doc: For type srv6, where the default is seg6.
      - name: evs
        type: u16
        checks: {min: 1, max: *evs-max}
        doc: How many EVs are in use to each peer. By default 128 for type ecmp, and otherwise 256.
      - name: spares
        type: u16
        checks: {max: *spares-max}
        doc: How many more EVs are kept to replace retired ones. At most, and by default, evs / 2.
      - name: min-active
        type: u16
        checks: {max: *evs-max}
        doc: No path is retired if fewer than this many would remain. By default 1.
      - name: entropy
        <<: &ev {type: u32, display-hint: hex}
        doc: For type structured, the template of the EV.
      - name: sid
        <<: *address
        doc: For type srv6, the template of the outer destination address.
      - name: segment
        <<: *address
        doc: For a path too long for sid, its continuation, which is sent in the SRH.
      - name: block-len
        type: u8
        checks: {min: 16, max: 112}
        doc: How many bits of a SID come before its uSIDs, a multiple of 16. By default 32.
      - name: field
        type: nest
        nested-attributes: field
        multi-attr: true
      - name: entry
        type: nest
        nested-attributes: entry
        multi-attr: true
        doc: A profile has at most 384 entries.
      - *exclusive

  - name: field
    doc: >-
      Replaces bits of a template with base + the value of source. Fields may not overlap. Where
      the sum does not fit in the field, there is no path.
    attributes:
      - name: source
        type: u8
        enum: field-source
      - name: offset
        type: u8
        doc: The field's first bit, counted from the template's most significant bit.
      - name: width
        type: u8
        checks: {min: 1, max: 32}
      - name: base
        type: u32
        doc: By default 0.
      - name: count
        type: u32
        checks: {min: 1}
        doc: How many values the field takes. Source uplink needs it.
      - name: peer-offset
        type: u8
        checks: {max: 127}
        doc: The first bit to take from the peer's address. Source peer needs it.

  - name: entry
    doc: One path in an EV profile's list.
    attributes:
      - name: plane
        <<: *plane-index
      - name: entropy
        <<: *ev
        doc: Optional for type srv6, and needed by the other types.
      - name: sid
        <<: *address
        doc: Type srv6 needs it.
      - name: segment
        <<: *address

  - name: cc-profile
    doc: >-
      Settings of network-signal congestion control (NSCC). Profile 0 always exists. A setting that
      is absent or 0 is derived from the planes' rates and the measured round trip, and replies
      omit it.
    attributes:
      - *ifindex
      - name: id
        type: u32
      - *owner
      - name: base-rtt-ns
        <<: &up-to-1-s {type: u32, checks: {max: 1000000000}}
        doc: The round trip of the unloaded fabric.
      - name: target-delay-ns
        <<: *up-to-1-s
        doc: The queueing delay to aim for.
      - name: qa-threshold-ns
        <<: *up-to-1-s
        doc: The delay that arms quick adapt, which cuts the window to what was just delivered.
      - name: adjust-period-ns
        <<: *up-to-1-s
        doc: The longest time between adjustments of the window.
      - name: adjust-bytes
        <<: &up-to-256-mib {type: u32, checks: {max: 268435456}}
        doc: The most bytes between adjustments of the window.
      - name: max-cwnd
        <<: *up-to-256-mib
        doc: The largest congestion window, in bytes.
      - name: fi
        <<: *up-to-256-mib
        doc: The fair increase, in bytes per round trip.
      - name: eta
        <<: *up-to-256-mib
        doc: The additive increase, in bytes per adjustment period.
      - name: fi-scale
        type: u32
        checks: {max: 64000}
        doc: The gain of fast increase, in thousandths.
      - name: gamma
        type: u32
        checks: {max: 1000}
        doc: The gain of multiplicative decrease, in thousandths.
      - name: max-md-jump
        type: u32
        checks: {max: 1000}
        doc: The least share of the window that one decrease leaves, in thousandths.
      - name: qa-gate
        type: u8
        checks: {max: 8}
        doc: Quick adapt acts only if less than max-cwnd / 2^qa-gate was delivered.
      - name: disable-qa
        type: flag
      - *exclusive

  - name: denial
    doc: |
      Keeps everything but probes off the paths that meet all of its conditions. The conditions are
      the attributes from plane to peer-len, and a denial needs at least one. To deny

      - a plane, give plane;
      - a switch, give usid;
      - a link, give usid and next-usid;
      - a port, whose uSID has a meaning only at one position, give sid and sid-mask;
      - one path, give sid, or plane and entropy, perhaps with peer or ev-profile.

      Denials of different owners are independent: a path is allowed again when the last denial
      that covers it is deleted.
    attributes:
      - *ifindex
      - name: id
        type: u32
        doc: Chosen by the kernel.
      - *owner
      - name: reason
        type: string
        checks: {max-len: reason-len}
        doc: An optional note for the operator.
      - name: plane
        <<: *plane-index
      - name: usid
        <<: &usid {type: u16, display-hint: hex, checks: {min: 1}}
        doc: A uSID anywhere in the path.
      - name: next-usid
        <<: *usid
        doc: A uSID directly before or after usid.
      - name: sid
        <<: *address
      - name: sid-mask
        <<: *address
        doc: The bits of sid that must match. By default all.
      - name: entropy
        <<: *ev
      - name: entropy-mask
        <<: *ev
        doc: The bits of entropy that must match. By default all.
      - name: ev-profile
        type: u32
      - name: peer
        <<: *address
      - name: peer-len
        <<: *prefix-len
        doc: By default 128.
      - *exclusive

  - name: path
    doc: One path to one peer.
    attributes:
      - *ifindex
      - name: peer
        <<: *address
      - name: local
        <<: *address
      - name: ev-profile
        type: u32
        doc: In a reply, the profile that made the path.
      - name: plane
        type: u8
      - name: entropy
        <<: *ev
      - name: variants
        type: u16
        doc: How many consecutive EVs, starting at entropy, take this path.
      - name: encap
        type: u8
        enum: encap
      - name: sid
        <<: *address
        doc: Present under SRv6.
      - name: segment
        <<: *address
        doc: Present if the path continues in the SRH.
      - name: state
        type: u8
        enum: ev-state
      - name: spare
        type: flag
        doc: The path is good, but unused until it replaces a retired one.
      - *pad
      - name: rtt-ns
        type: u64
        doc: The smoothed round trip of the path's plane.
      - name: packets
        type: u64
      - name: losses
        type: u64

  - name: conn
    doc: >-
      A connection, which MRC calls a queue pair. Its two queue pair numbers (QPNs) are enough to
      forge its packets, so only its owner and the namespace's administrators are told them.
    attributes:
      - <<: *ifindex
        doc: The mrc device. In a reply, 0 if the connection has none yet.
      - name: type
        type: u8
        enum: conn-type
      - name: state
        type: u8
        enum: conn-state
      - name: error
        type: u32
        doc: In state failed, the reason as a positive errno.
      - name: local
        <<: *address
      - name: local-port
        type: u16
      - name: local-qpn
        type: u32
      - name: peer
        <<: *address
      - name: peer-port
        type: u16
      - name: peer-qpn
        type: u32
      - name: uid
        type: u32
      - *pad
      - name: inode
        type: u64
        doc: The socket's inode number, as shown under /proc/PID/fd.
      - name: pmtu
        type: u32
      - name: srtt-ns
        type: u64
      - name: base-rtt-ns
        type: u64
      - name: cwnd
        type: u32
        doc: The congestion window, in bytes.
      - name: inflight
        type: u32
        doc: How many bytes of the congestion window are in use.
      - name: window
        type: u32
        doc: The receive window that the peer grants, in packets.
      - name: tx-bytes
        type: u64
      - name: rx-bytes
        type: u64
      - name: retransmits
        type: u64
      - name: plane-packets
        type: binary
        sub-type: u64
        doc: How many data packets were sent on each of the 8 planes.
      - name: queued
        type: u32
        doc: For a listener, the connections that wait for accept().
      - name: backlog
        type: u32
        doc: For a listener, how many connections may wait.
      - name: target-delay-ns
        type: u32
        doc: The queueing delay that congestion control aims for, whether set or derived.
      - name: max-cwnd
        type: u32
        doc: The largest congestion window, whether set or derived.

  - name: stats
    doc: A device's counters. Their names are permanent; their order and number are not.
    attributes:
      - *ifindex
      - name: counter
        type: nest
        nested-attributes: counter
        multi-attr: true

  - name: counter
    attributes:
      - name: name
        type: string
      - *pad
      - name: value
        type: u64

  - name: batch
    doc: Probes that are sent, and reported, together.
    attributes:
      - *ifindex
      - *pad
      - name: cookie
        type: u64
        doc: Returned unchanged in probe-ntf. By default 0.
      - name: timeout-us
        type: u32
        checks: {min: 1, max: *probe-timeout-max}
        doc: By default 1000000.
      - name: probe
        type: nest
        nested-attributes: batch-probe
        multi-attr: true
      - name: result
        type: nest
        nested-attributes: result
        multi-attr: true
        doc: One for each probe, in the same order.

  - name: probe
    doc: >-
      A probe with a peer is a standard endpoint request, which any MRC host answers over a path of
      its own choice. A probe without a peer is addressed to the sender, needs a sid that leads
      back to the sender, and counts as answered when it arrives. Probes ignore denials and drains.
    attributes: &probe
      - name: plane
        <<: *plane-index
      - name: peer
        <<: *address
      - name: local
        <<: *address
        doc: The source address. By default one of the device's.
      - name: entropy
        <<: *ev
        doc: By default 0xc000.
      - name: sid
        <<: *address
        doc: The outer destination address. A probe without one is not encapsulated.
      - name: segment
        <<: *address
      - name: encap
        type: u8
        enum: encap
        doc: By default seg6-reduced if there is a sid.
      - name: size
        type: u16
        doc: Pads the outer IP packet to this many bytes, or up to 3 fewer.
      - name: dscp
        <<: *dscp
        doc: By default the device's dscp-control.
      - name: port-status
        type: u32
        doc: Makes the probe a port status update that carries this mask of ports.

  # A nest and an operation that were both called probe would get C policies of the same name.
  - name: batch-probe
    subset-of: probe
    attributes: *probe

  - name: result
    doc: The outcome of one probe.
    attributes:
      - name: error
        type: u32
        doc: >-
          0, or a positive errno. ETIMEDOUT means that no answer came. The others say why the probe
          was not sent: ENODEV (no such plane), ENETDOWN (no carrier), EMSGSIZE (larger than the
          plane's MTU) or ENOBUFS.
      - name: plane
        type: u8
        doc: The plane on which the answer arrived.
      - *pad
      - name: rtt-ns
        type: u64
        doc: The round trip, including the time that the peer took to answer.

operations:
  list:
    - name: dev-get
      doc: Get a device, or dump all.
      attribute-set: dev
      do:
        <<: &locked {pre: mrc-nl-pre-doit, post: mrc-nl-post-doit}
        request: &by-device
          attributes: [ifindex]
        reply: &dev
          attributes: [
            ifindex, ifname, udp-port, dscp-data, dscp-retx, dscp-no-trim, dscp-control,
            dscp-trimmed, dscp-trimmed-last-hop, locator, locator-len, address, planes,
            usable-planes, seg6, pkey
          ]
      dump:
        request: *by-device
        reply: *dev
    - name: dev-set
      doc: Change the settings that the request has, and keep the others.
      attribute-set: dev
      flags: [uns-admin-perm]
      do:
        <<: *locked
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
      doc: Get a plane, or dump all.
      attribute-set: plane
      do:
        <<: *locked
        request: &by-index
          attributes: [ifindex, index]
        reply: &plane
          attributes: [
            ifindex, index, link, link-name, gateway, rate-mbps, enabled, carrier, resolved,
            mtu, effective-rate-mbps, tx-packets, tx-bytes, rx-packets, rx-bytes, tx-dropped
          ]
      dump:
        request: *by-device
        reply: *plane
    - name: plane-set
      doc: >-
        Add a plane, or change the settings that the request has. Without index, the plane is the
        one whose interface is link, or else a new one with the lowest free index.
      attribute-set: plane
      flags: [uns-admin-perm]
      do:
        <<: *locked
        request:
          attributes: [ifindex, index, link, gateway, rate-mbps, enabled, exclusive]
    - name: plane-del
      doc: Delete a plane.
      attribute-set: plane
      flags: [uns-admin-perm]
      do:
        <<: *locked
        request: *by-index
    - name: plane-ntf
      doc: A plane was added, or its settings, carrier, MTU or rate changed.
      notify: plane-get
      mcgrp: config
    - name: plane-del-ntf
      doc: A plane was deleted, by a request or because its interface went away.
      notify: plane-get
      mcgrp: config

    - name: route-get
      doc: Get the longest route that covers the address in prefix, or dump all routes.
      attribute-set: route
      do:
        <<: *locked
        request:
          attributes: [ifindex, prefix]
        reply: &route
          attributes: [ifindex, prefix, prefix-len, ev-profile, cc-profile, leaf, owner]
      dump:
        request: *by-device
        reply: *route
    - name: route-set
      doc: Add a route, or replace the whole of one.
      attribute-set: route
      flags: [uns-admin-perm]
      do:
        <<: *locked
        request:
          attributes: [ifindex, prefix, prefix-len, ev-profile, cc-profile, leaf, owner, exclusive]
    - name: route-del
      doc: Delete a route.
      attribute-set: route
      flags: [uns-admin-perm]
      do:
        <<: *locked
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
      doc: Get an EV profile, or dump all.
      attribute-set: ev-profile
      do:
        <<: *locked
        request: &by-id
          attributes: [ifindex, id]
        reply: &ev-profile
          attributes: [
            ifindex, id, owner, type, encap, evs, spares, min-active, entropy, sid, segment,
            block-len, field, entry
          ]
      dump:
        pre: mrc-nl-ev-profile-get-start
        request: *by-device
        reply: *ev-profile
    - name: ev-profile-set
      doc: Add an EV profile, or replace the whole of one.
      attribute-set: ev-profile
      flags: [uns-admin-perm]
      do:
        <<: *locked
        request:
          attributes: [
            ifindex, id, owner, type, encap, evs, spares, min-active, entropy, sid, segment,
            block-len, field, entry, exclusive
          ]
    - name: ev-profile-del
      doc: Delete an EV profile; EBUSY if a route uses it. Profile 0 is reset to its defaults.
      attribute-set: ev-profile
      flags: [uns-admin-perm]
      do:
        <<: *locked
        request: *by-id
    - name: ev-profile-ntf
      doc: An EV profile was added or changed.
      notify: ev-profile-get
      mcgrp: config
    - name: ev-profile-del-ntf
      doc: An EV profile was deleted.
      notify: ev-profile-get
      mcgrp: config

    - name: cc-profile-get
      doc: Get a congestion profile, or dump all.
      attribute-set: cc-profile
      do:
        <<: *locked
        request: *by-id
        reply: &cc-profile
          attributes: [
            ifindex, id, owner, base-rtt-ns, target-delay-ns, qa-threshold-ns,
            adjust-period-ns, adjust-bytes, max-cwnd, fi, eta, fi-scale, gamma, max-md-jump,
            qa-gate, disable-qa
          ]
      dump:
        request: *by-device
        reply: *cc-profile
    - name: cc-profile-set
      doc: Add a congestion profile, or replace the whole of one.
      attribute-set: cc-profile
      flags: [uns-admin-perm]
      do:
        <<: *locked
        request:
          attributes: [
            ifindex, id, owner, base-rtt-ns, target-delay-ns, qa-threshold-ns,
            adjust-period-ns, adjust-bytes, max-cwnd, fi, eta, fi-scale, gamma, max-md-jump,
            qa-gate, disable-qa, exclusive
          ]
    - name: cc-profile-del
      doc: Delete a congestion profile; EBUSY if a route uses it. Profile 0 is reset to its defaults.
      attribute-set: cc-profile
      flags: [uns-admin-perm]
      do:
        <<: *locked
        request: *by-id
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
        request: *by-device
        reply: &denial
          attributes: [
            ifindex, id, owner, reason, plane, usid, next-usid, sid, sid-mask, entropy,
            entropy-mask, ev-profile, peer, peer-len
          ]
    - name: denial-set
      doc: Add a denial, or change the reason of the one with this owner and these conditions.
      attribute-set: denial
      flags: [uns-admin-perm]
      do:
        <<: *locked
        request:
          attributes: [
            ifindex, owner, reason, plane, usid, next-usid, sid, sid-mask, entropy,
            entropy-mask, ev-profile, peer, peer-len, exclusive
          ]
    - name: denial-del
      doc: Delete a denial by its id, or else by its owner and conditions.
      attribute-set: denial
      flags: [uns-admin-perm]
      do:
        <<: *locked
        request: *denial
    - name: denial-ntf
      doc: A denial was added or changed.
      notify: denial-get
      mcgrp: config
    - name: denial-del-ntf
      doc: A denial was deleted.
      notify: denial-get
      mcgrp: config

    - name: path-get
      doc: Dump the paths to every peer that is in use, or only those to peer.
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
      doc: >-
        Dump the paths that a connection to peer would get, from ev-profile if that is given. Needs
        ifindex and peer. The state of each path is good or denied.
      attribute-set: path
      dump:
        request:
          attributes: [ifindex, peer, ev-profile]
        reply:
          attributes: [
            ifindex, peer, local, ev-profile, plane, entropy, variants, encap, sid, segment, state
          ]
    - name: path-ntf
      doc: A path was retired as faulty, or returned to use.
      notify: path-get
      mcgrp: paths

    - name: conn-get
      doc: Dump the connections.
      attribute-set: conn
      dump:
        pre: mrc-nl-conn-get-start
        request: *by-device
        reply:
          attributes: [
            ifindex, type, state, error, local, local-port, local-qpn, peer, peer-port,
            peer-qpn, uid, inode, pmtu, srtt-ns, base-rtt-ns, cwnd, inflight, window,
            tx-bytes, rx-bytes, retransmits, plane-packets, target-delay-ns, max-cwnd
          ]
    - name: stats-get
      doc: Get a device's counters, or dump those of all devices.
      attribute-set: stats
      do:
        <<: *locked
        request: *by-device
        reply: &stats
          attributes: [ifindex, counter]
      dump:
        pre: mrc-nl-stats-get-start
        request: *by-device
        reply: *stats

    - name: probe
      doc: >-
        Send a batch of probes, and return at once. Either all are accepted or none: EBUSY means
        that probes-max would be exceeded, and EAGAIN that probe-rate-max would.
      attribute-set: batch
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [ifindex, cookie, timeout-us, probe]
    - name: probe-ntf
      doc: >-
        The results of a batch, sent once all its probes are answered, or else at its timeout. It
        goes only to the socket that sent the batch, has sequence number 0, and may arrive before
        the request's acknowledgement.
      attribute-set: batch
      event:
        attributes: [ifindex, cookie, result]

    - name: listener-get
      doc: >-
        Dump the listening sockets, or those that take connections on a device. The reply's ifindex
        is that of the device or VRF to which the socket is bound, or 0.
      attribute-set: conn
      dump:
        request: *by-device
        reply:
          attributes: [ifindex, type, state, local, local-port, uid, inode, queued, backlog]

mcast-groups:
  list:
    - name: config
    - name: paths

kernel-family:
  headers: [compat/genetlink.h]
