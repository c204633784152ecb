-- SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
-- A Wireshark dissector for OCP MRC 1.0, with the SRv6 path of each packet and the handshake of
-- MRC for Linux.

local mrc = Proto("mrc", "Multipath Reliable Connection")

local UN, UA, NUMBERS = 1, 2, 3
mrc.prefs.port = Pref.uint("UDP port", 4971)
mrc.prefs.check_icrc = Pref.bool("Check the iCRC", true)
mrc.prefs.dscp_trimmed = Pref.uint("DSCP of trimmed packets", 49)
mrc.prefs.dscp_trimmed_last_hop = Pref.uint("DSCP of packets trimmed at the last hop", 50)
mrc.prefs.address_plan = Pref.enum("Address plan", UN, "How uSIDs are named, as in mrc-plan",
	{ { 1, "un", UN }, { 2, "ua", UA }, { 3, "numbers", NUMBERS } }, false)
mrc.prefs.block_bits = Pref.uint("Bits in the SRv6 block", 32)
mrc.prefs.plane_bits = Pref.uint("Bits in the plane field", 3)
mrc.prefs.index_bits = Pref.uint("Bits in a uN uSID's index", 10)

local fields = {}

local function add_field(make, name, ...)
	local field = make("mrc." .. name, ...)
	table.insert(fields, field)
	return field
end

-- Headers

local UNSIGNED = {
	ProtoField.uint8, ProtoField.uint16, ProtoField.uint24, ProtoField.uint32,
	[8] = ProtoField.uint64,
}

-- Each row is: offset, size, name, label, and any of mask, hex, signed, bytes and names.
local function header(name, label, size, rows)
	for _, row in ipairs(rows) do
		local abbreviation = name .. "." .. row[3]
		if row.bytes then
			row.field = add_field(ProtoField.bytes, abbreviation, row[4])
		else
			local make = row.signed and ProtoField.int16 or UNSIGNED[row[2]]
			local radix = row.hex and base.HEX or base.DEC
			row.field = add_field(make, abbreviation, row[4], radix, row.names, row.mask)
		end
	end
	return { field = add_field(ProtoField.none, name, label), size = size, rows = rows }
end

local OPCODE_NAMES = {
	[0xc6] = "Write First", [0xc7] = "Write Middle", [0xc8] = "Write Last",
	[0xc9] = "Write Last with Immediate", [0xca] = "Write Only",
	[0xcb] = "Write Only with Immediate", [0xd1] = "Acknowledge", [0xd8] = "Endpoint Request",
	[0xd9] = "Endpoint Response", [0xdc] = "SACK", [0xdd] = "NACK", [0xde] = "Reliability Probe",
	[0xff] = "Handshake",
}
local SYNDROMES = {
	[0x1f] = "ACK", [0x61] = "NAK: invalid request", [0x62] = "NAK: remote access error",
	[0x63] = "NAK: remote operational error",
}
local NACK_REASONS = {
	[0x01] = "trimmed", [0x02] = "trimmed at the last hop", [0x06] = "no bitmap",
	[0x07] = "no packet buffer", [0x0a] = "no resource", [0x0b] = "PSN outside the window",
	[0x19] = "unexpected event",
}
local MARKS = { [0] = "none", "skip", "always skip" }
local ENDPOINT_OPS = { [0] = "port status update", "EV probe" }
local HANDSHAKE_TYPES = {
	"request", "challenge", "accept", "reject", "close", "ping", "pong", "query", "limits",
}
local CLOSE_REASONS = {
	[0] = "none", "orderly", "aborted", "unknown connection",
	[0x61] = SYNDROMES[0x61], [0x62] = SYNDROMES[0x62], [0x63] = SYNDROMES[0x63],
}

local BTH = header("bth", "Base Transport Header", 12, {
	{ 0, 1, "opcode", "Opcode", hex = true, names = OPCODE_NAMES },
	{ 1, 1, "se", "Solicited event", mask = 0x80 },
	{ 1, 1, "pad", "Pad bytes", mask = 0x30 },
	{ 1, 1, "tver", "Version", mask = 0x0f },
	{ 2, 2, "pkey", "Partition key", hex = true },
	{ 5, 3, "dqp", "Destination queue pair" },
	{ 8, 1, "ar", "Acknowledgement request", mask = 0x80 },
	{ 8, 1, "rtx", "Retransmission", mask = 0x20 },
	{ 8, 1, "ts", "Timestamp header", mask = 0x10 },
	{ 9, 3, "psn", "PSN" },
})
local METH = header("meth", "Message Header", 4, {
	{ 0, 2, "rqmsn", "Receive queue message number" },
	{ 2, 2, "msn", "Message number" },
})
local TSETH = header("tseth", "Timestamp Header", 4, {
	{ 0, 2, "timestamp", "Timestamp" },
	{ 2, 2, "tsr", "Private units", mask = 0x8000 },
	{ 2, 2, "ftype", "Format", mask = 0x000f },
})
local RETH = header("reth", "RDMA Header", 16, {
	{ 0, 8, "va", "Address", hex = true },
	{ 8, 4, "rkey", "Key", hex = true },
	{ 12, 4, "dmalen", "Message length" },
})
local IMMDT = header("immdt", "Immediate Data", 4, {
	{ 0, 4, "value", "Value", hex = true },
})
local AETH = header("aeth", "Acknowledgement Header", 4, {
	{ 0, 1, "syndrome", "Syndrome", hex = true, names = SYNDROMES, summary = true },
	{ 1, 3, "msn", "Messages completed" },
})
local SETH = header("seth", "SACK Header", 28, {
	{ 1, 1, "m", "Path mark", mask = 0x60, names = MARKS },
	{ 1, 1, "pr", "Answers a probe", mask = 0x02 },
	{ 2, 2, "ack_psn_offset", "Trigger's offset, or probe ID", signed = true },
	{ 4, 4, "entropy", "Trigger's EV", hex = true },
	{ 8, 2, "spdcid", "Requester's queue pair" },
	{ 10, 2, "dpdcid", "Responder's queue pair" },
	{ 13, 3, "cack_psn", "Cumulative PSN" },
	{ 16, 1, "cc_type", "Congestion state type", mask = 0xf0 },
	{ 17, 1, "mpr", "Window, in 128 packets" },
	{ 18, 2, "sack_offset", "Bitmap's offset", signed = true },
	{ 20, 8, "bitmap", "Bitmap", hex = true },
})
local CC_STATE = header("cc", "Congestion State", 8, {
	{ 0, 2, "timestamp", "Timestamp" },
	{ 2, 2, "ooo_count", "Packets out of order", mask = 0x7fff },
	{ 4, 1, "restore_cwnd", "Restore the window", mask = 0x80 },
	{ 4, 1, "rcv_cwnd_pen", "Back-pressure", mask = 0x7f },
	{ 5, 3, "rcvd_bytes", "Received, in 256 bytes" },
})
local NETH = header("neth", "NACK Header", 20, {
	{ 2, 1, "reason", "Reason", names = NACK_REASONS, summary = true },
	{ 3, 1, "vendor_info", "Vendor information", hex = true },
	{ 4, 4, "entropy", "Trigger's EV", hex = true },
	{ 8, 2, "spdcid", "Requester's queue pair" },
	{ 10, 2, "dpdcid", "Responder's queue pair" },
	{ 13, 3, "nack_psn", "Rejected PSN" },
	{ 16, 1, "cc_type", "Congestion state type", mask = 0xf0 },
	{ 18, 2, "timestamp", "Timestamp" },
})
local PETH = header("peth", "Probe Header", 16, {
	{ 3, 1, "vendor_info", "Vendor information", hex = true },
	{ 4, 2, "probe_id", "Probe ID" },
	{ 8, 2, "spdcid", "Prober's queue pair" },
	{ 10, 2, "dpdcid", "Target's queue pair" },
	{ 12, 2, "timestamp", "Timestamp" },
	{ 14, 2, "tsr", "Private units", mask = 0x8000 },
	{ 14, 2, "ftype", "Format", mask = 0x000f },
})
local ERTH = header("erth", "Endpoint Request Header", 16, {
	{ 1, 1, "op", "Operation", mask = 0x03, names = ENDPOINT_OPS, summary = true },
	{ 3, 1, "vendor_info", "Vendor information", hex = true },
	{ 4, 4, "port_status_mask", "Reachable ports", hex = true },
	{ 12, 2, "timestamp", "Timestamp" },
	{ 14, 2, "tsr", "Private units", mask = 0x8000 },
	{ 14, 2, "ftype", "Format", mask = 0x000f },
})
local EETH = header("eeth", "Endpoint Response Header", 36, {
	{ 1, 1, "op", "Operation", mask = 0x0c, names = ENDPOINT_OPS, summary = true },
	{ 28, 2, "timestamp", "Timestamp" },
})
local HANDSHAKE = header("handshake", "Handshake", 60, {
	{ 0, 1, "version", "Version" },
	{ 1, 1, "type", "Type", names = HANDSHAKE_TYPES, summary = true },
	{ 2, 1, "service", "Service" },
	{ 3, 1, "caps", "Capabilities", hex = true },
	{ 4, 8, "token", "Token", hex = true },
	{ 12, 8, "cookie", "Cookie", hex = true },
	{ 20, 4, "source_qpn", "Source queue pair" },
	{ 24, 4, "dest_qpn", "Destination queue pair" },
	{ 28, 4, "psn", "PSN" },
	{ 32, 2, "source_port", "Source port" },
	{ 34, 2, "dest_port", "Destination port" },
	{ 36, 2, "pmtu", "PMTU" },
	{ 38, 2, "max_wimm", "Immediates held" },
	{ 40, 1, "mpr", "Window, in 128 packets" },
	{ 41, 1, "attempt", "Attempt" },
	{ 42, 1, "reason", "Reason", names = CLOSE_REASONS },
	{ 43, 1, "plane", "Plane" },
	{ 44, 16, "private", "Private data", bytes = true },
})

-- What follows the BTH. A TSETH is there only if the BTH says so.
local WRITE, WRITE_IMM = { METH, TSETH, RETH }, { METH, TSETH, RETH, IMMDT }
local LAYOUTS = {
	[0xc6] = WRITE, [0xc7] = WRITE, [0xc8] = WRITE, [0xc9] = WRITE_IMM, [0xca] = WRITE,
	[0xcb] = WRITE_IMM, [0xd1] = { AETH }, [0xd8] = { ERTH }, [0xd9] = { EETH },
	[0xdc] = { SETH, CC_STATE }, [0xdd] = { NETH }, [0xde] = { PETH }, [0xff] = { HANDSHAKE },
}
local ICRC_SIZE = 4

local ev_field = add_field(ProtoField.uint32, "ev", "Entropy value", base.HEX)
local path_field = add_field(ProtoField.string, "path", "Path")
local usid_field = add_field(ProtoField.uint16, "path.usid", "uSID", base.HEX)
local hop_field = add_field(ProtoField.string, "path.hop", "Hop")
local trimmed_field = add_field(ProtoField.none, "trimmed", "Trimmed")
local payload_field = add_field(ProtoField.bytes, "payload", "Payload")
local icrc_field = add_field(ProtoField.uint32, "icrc", "iCRC", base.HEX)
local icrc_good_field = add_field(ProtoField.bool, "icrc.good", "iCRC is right")
mrc.fields = fields

local function add_expert(name, text, group, severity)
	return ProtoExpert.new("mrc." .. name, text, group, severity)
end

local bad_icrc = add_expert("icrc.bad", "Wrong iCRC", expert.group.CHECKSUM, expert.severity.ERROR)
local too_short = add_expert("short", "The packet ends within its headers",
	expert.group.MALFORMED, expert.severity.ERROR)
local unknown = add_expert("unknown", "Unknown opcode", expert.group.PROTOCOL, expert.severity.WARN)
mrc.experts = { bad_icrc, too_short, unknown }

local function add_header(tree, range, layout, summary)
	local subtree = tree:add(layout.field, range)
	for _, row in ipairs(layout.rows) do
		local bytes = range(row[1], row[2])
		subtree:add(row.field, bytes)
		if row.summary then
			local mask = row.mask or 0xff
			local value = bit.band(bytes:uint(), mask) / bit.band(mask, -mask)
			table.insert(summary, "(" .. (row.names[value] or value) .. ")")
		end
	end
end

-- The layers below

local ipv4_headers, ipv6_headers = Field.new("ip"), Field.new("ipv6")
local udp_headers = Field.new("udp")
local srh_left, srh_segments = Field.new("ipv6.routing.segleft"), Field.new("ipv6.routing.srh.addr")

local function last(...)
	return (select(select("#", ...), ...))
end

-- Returns the outermost and the innermost IP header.
local function ip_headers()
	local found = { ipv6_headers() }
	for _, info in ipairs({ ipv4_headers() }) do
		table.insert(found, info)
	end
	table.sort(found, function(one, other) return one.offset < other.offset end)
	return found[1].range, found[#found].range
end

local function is_ipv6(ip)
	return ip:bitfield(0, 4) == 6
end

local function is_trimmed(outer)
	local dscp = outer:bitfield(is_ipv6(outer) and 4 or 8, 6)
	return dscp == mrc.prefs.dscp_trimmed or dscp == mrc.prefs.dscp_trimmed_last_hop
end

-- The path

local function low_bits(value, count)
	return value % 2 ^ count
end

local function name_hop(usid, block)
	local prefs = mrc.prefs
	local name
	if prefs.address_plan == UN then
		local plane = low_bits(bit.rshift(usid, prefs.index_bits), prefs.plane_bits)
		local role = bit.rshift(usid, prefs.index_bits + prefs.plane_bits)
		local format = ({ "p%dleaf%d", "p%dspine%d", "p%dhost%d" })[role]
		name = format and format:format(plane, low_bits(usid, prefs.index_bits))
	elseif prefs.address_plan == UA then
		local format = ({ [0xf] = "p%dup%d", [0xe] = "p%ddown%d" })[bit.rshift(usid, 12)]
		name = format and format:format(low_bits(block, prefs.plane_bits), low_bits(usid, 12))
	end
	return name or ("%04x"):format(usid)
end

-- Switches consume the outer destination, so an SRH that records it tells more. One that has a
-- segment left continues it.
local function path_segments(outer)
	local left, segment = srh_left(), srh_segments()
	if not segment then
		return { outer(24, 16) }
	end
	return left.value == 0 and { segment.range } or { outer(24, 16), segment.range }
end

local function add_path(tree, outer)
	local start = math.max(2, math.floor(mrc.prefs.block_bits / 16) * 2)
	local hops, names = {}, {}
	for _, segment in ipairs(path_segments(outer)) do
		for offset = start, 14, 2 do
			local usid = segment(offset, 2)
			if usid:uint() == 0 then
				break
			end
			table.insert(hops, usid)
			table.insert(names, name_hop(usid:uint(), segment(start - 2, 2):uint()))
		end
	end

	local path = table.concat(names, " > ")
	local subtree = tree:add(path_field, path):set_generated()
	for index, usid in ipairs(hops) do
		subtree:add(hop_field, usid, names[index]):add(usid_field, usid)
	end
	return path
end

-- The iCRC

local CRC_TABLE = {}
for byte = 0, 255 do
	local crc = byte
	for _ = 1, 8 do
		crc = bit.bxor(bit.rshift(crc, 1), bit.band(0xedb88320, -bit.band(crc, 1)))
	end
	CRC_TABLE[byte] = crc
end

-- The bits that switches may change, by their byte's offset.
local IPV4_MASK = { [1] = 0xff, [8] = 0xff, [10] = 0xff, [11] = 0xff }
local IPV6_MASK = { [0] = 0x0f, 0xff, 0xff, 0xff, [7] = 0xff }
local UDP_MASK = { [6] = 0xff, [7] = 0xff }
local BTH_MASK = { [4] = 0xff }
local CRC_AFTER_EIGHT_ONES = 0xdebb20e3

local function update_crc(crc, range, mask)
	local bytes = range:raw()
	for index = 1, #bytes do
		local byte = bit.bor(bytes:byte(index), mask[index - 1] or 0)
		crc = bit.bxor(bit.rshift(crc, 8), CRC_TABLE[bit.band(bit.bxor(crc, byte), 0xff)])
	end
	return crc
end

local function add_icrc(tree, tvb, ip)
	local stored = tvb(tvb:len() - ICRC_SIZE, ICRC_SIZE)
	local item = tree:add_le(icrc_field, stored)
	if not mrc.prefs.check_icrc then
		return
	end

	local crc = update_crc(CRC_AFTER_EIGHT_ONES, ip, is_ipv6(ip) and IPV6_MASK or IPV4_MASK)
	crc = update_crc(crc, last(udp_headers()).range, UDP_MASK)
	crc = update_crc(crc, tvb(0, tvb:len() - ICRC_SIZE), BTH_MASK)
	local good = bit.bnot(crc) == bit.tobit(stored:le_uint())
	item:add(icrc_good_field, good):set_generated()
	if not good then
		item:add_proto_expert_info(bad_icrc)
	end
end

-- The packet

-- Returns where the headers end, or nothing if the packet ends first.
local function add_headers(tree, tvb, layouts, summary)
	local offset = BTH.size
	for _, layout in ipairs(layouts) do
		if layout ~= TSETH or tvb(8, 1):bitfield(3, 1) == 1 then
			if offset + layout.size > tvb:len() then
				return nil
			end
			add_header(tree, tvb(offset, layout.size), layout, summary)
			offset = offset + layout.size
		end
	end
	return offset
end

local function add_body(tree, tvb, inner, trimmed, summary)
	local layouts = LAYOUTS[tvb(0, 1):uint()]
	if not layouts then
		return tree:add_proto_expert_info(unknown)
	end

	local offset = add_headers(tree, tvb, layouts, summary)
	if trimmed then
		table.insert(summary, "[trimmed]")
		return tree:add(trimmed_field):set_generated()
	end
	-- The capture may have kept only the start of the packet.
	if tvb:len() < tvb:reported_len() then
		return
	end

	local size = offset and tvb:len() - offset - tvb(1, 1):bitfield(2, 2) - ICRC_SIZE
	if not size or size < 0 then
		return tree:add_proto_expert_info(too_short)
	end
	if size > 0 then
		tree:add(payload_field, tvb(offset, size))
		table.insert(summary, "Len=" .. size)
	end
	add_icrc(tree, tvb, inner)
end

function mrc.dissector(tvb, pinfo, root)
	if tvb:len() < BTH.size or pinfo.in_error_pkt then
		return 0
	end

	local outer, inner = ip_headers()
	local tree = root:add(mrc, tvb())
	local summary = { OPCODE_NAMES[tvb(0, 1):uint()] or "Unknown opcode" }
	local label = is_ipv6(inner) and inner(2, 2):uint() or 0
	local path = outer:offset() ~= inner:offset() and is_ipv6(outer) and add_path(tree, outer)

	tree:add(ev_field, label * 0x10000 + pinfo.src_port):set_generated()
	add_header(tree, tvb(0, BTH.size), BTH, summary)
	add_body(tree, tvb, inner, is_trimmed(outer), summary)

	table.insert(summary, ("QP=%d PSN=%d"):format(tvb(5, 3):uint(), tvb(9, 3):uint()))
	if path then
		table.insert(summary, "via " .. path)
	end
	pinfo.cols.protocol = "MRC"
	pinfo.cols.info = table.concat(summary, " ")
	return tvb:len()
end

local udp_ports, port = DissectorTable.get("udp.port"), mrc.prefs.port
udp_ports:add(port, mrc)

function mrc.prefs_changed()
	udp_ports:remove(port, mrc)
	port = mrc.prefs.port
	udp_ports:add(port, mrc)
end
