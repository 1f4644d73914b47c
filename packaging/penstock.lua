-- A Wireshark dissector for Penstock's native protocol, as docs/protocol.md lays it out.
-- It knows packets by their first bytes, on any UDP port.

local penstock = Proto("penstock", "Penstock native protocol")

local VERSION = 1
local HEADER_SIZE = 24
local RECORD_HEADER_SIZE = 8
local GAP_NOTICE = UInt64(0)

local KIND_NAMES = {
  "Events", "Fragment", "End", "Open", "Ack", "Refusal", "Unknown", "Heartbeat", "Description",
  "Expired", "Request", "DescriptionRequest", "Stale", "Probe", "Progress",
}

local fields = {}
local function declare(make, name, label, ...)
  fields[name] = make("penstock." .. name, label, ...)
end
declare(ProtoField.string, "magic", "Magic")
declare(ProtoField.uint8, "version", "Version")
declare(ProtoField.uint8, "kind", "Kind", base.DEC, KIND_NAMES)
declare(ProtoField.uint16, "port", "Port for requests")
declare(ProtoField.uint16, "reserved", "Reserved")
declare(ProtoField.uint64, "session", "Session", base.HEX)
declare(ProtoField.uint64, "number", "Number")
declare(ProtoField.uint64, "record", "Event number")
declare(ProtoField.uint64, "format", "Format", base.HEX)
declare(ProtoField.uint32, "size", "Size")
declare(ProtoField.bytes, "event", "Event")
declare(ProtoField.uint64, "gap", "Events lost, at least")
declare(ProtoField.uint32, "offset", "Offset")
declare(ProtoField.bytes, "piece", "Piece")
declare(ProtoField.uint64, "channel", "Hash of the channel's name", base.HEX)
declare(ProtoField.uint16, "window", "Window")
declare(ProtoField.uint16, "max_datagram", "Largest datagram")
declare(ProtoField.uint32, "malformed", "Malformed events")
declare(ProtoField.bool, "resend", "Send again", 32, nil, 1)
declare(ProtoField.uint64, "stored", "First event not on the disk")
declare(ProtoField.uint32, "room", "Room, in bytes")
declare(ProtoField.string, "reason", "Reason", base.UNICODE)
declare(ProtoField.uint32, "until_offset", "Until offset")
declare(ProtoField.uint64, "until_number", "Until number")
declare(ProtoField.uint16, "packets", "Most packets in reply")
penstock.fields = fields

local function expert_of(name, text, group, severity)
  return ProtoExpert.new("penstock." .. name, text, expert.group[group], expert.severity[severity])
end
local experts = {
  invalid = expert_of("invalid", "Invalid packet", "MALFORMED", "ERROR"),
  truncated = expert_of("truncated", "The capture kept only part of it", "UNDECODED", "NOTE"),
  loss = expert_of("loss", "Events were lost", "SEQUENCE", "WARN"),
}
penstock.experts = experts

-- Takes a packet's fields in turn. At the first fault it throws, and the dissector reports that.
local Reader = {}
Reader.__index = Reader

local function refuse(reason)
  error({ expert = experts.invalid, text = reason })
end

function Reader:left()
  return self.tvb:reported_len() - self.at
end

function Reader:skip(size, what)
  if size > self:left() then refuse("The packet ends inside its " .. what) end
  self.at = self.at + size
end

function Reader:take(size, what)
  self:skip(size, what)
  if self.at > self.tvb:len() then
    error({ expert = experts.truncated, text = "The capture ends inside its " .. what })
  end
  return self.tvb(self.at - size, size)
end

function Reader:add(tree, name, size)
  local range = self:take(size, name)
  tree:add_le(fields[name], range)
  return range
end

-- Each of these reads a body, and may return words for the Info column.

local function read_record(reader, tree, number)
  local header = reader:take(RECORD_HEADER_SIZE, "record")
  local size, format = header(0, 2):le_uint(), header(2, 6):le_uint64()
  local record = tree:add(fields.record, header, number)
  record:add_le(fields.size, header(0, 2))
  record:add(fields.format, header(2, 6), format)
  if size == 0 then refuse("A record is empty") end
  if format == GAP_NOTICE and size == 8 then
    reader:add(record, "gap", size)
    record:add_proto_expert_info(experts.loss)
  else
    reader:add(record, "event", size)
  end
  record:set_len(RECORD_HEADER_SIZE + size)
  reader:skip(-size % 8, "padding")
end

local function read_events(reader, tree, first)
  local count = 0
  repeat
    read_record(reader, tree, first + count)
    count = count + 1
  until reader:left() == 0
  return "count=" .. count
end

local function read_piece(reader, tree, has_channel)
  reader:add(tree, "format", 8)
  local size = reader:add(tree, "size", 4):le_uint()
  local offset = reader:add(tree, "offset", 4):le_uint()
  if has_channel then reader:add(tree, "channel", 8) end
  local length = reader:left()
  if length == 0 then refuse("The piece is empty") end
  if offset + length > size then refuse("The piece ends past the size of the whole") end
  reader:add(tree, "piece", length)
  return string.format("bytes=%d-%d/%d", offset, offset + length - 1, size)
end

local BODIES = {
  Events = read_events,
  Fragment = function(reader, tree) return read_piece(reader, tree, false) end,
  Description = function(reader, tree) return read_piece(reader, tree, false) end,
  Open = function(reader, tree) return read_piece(reader, tree, true) end,
  Ack = function(reader, tree)
    reader:add(tree, "offset", 4)
    reader:add(tree, "window", 2)
    reader:add(tree, "max_datagram", 2)
    reader:add(tree, "malformed", 4)
    local flags = reader:add(tree, "resend", 4):le_uint()
    if flags % 4 >= 2 then reader:add(tree, "stored", 8) end
    if flags % 2 == 1 then return "resend" end
  end,
  Refusal = function(reader, tree)
    if reader:left() == 0 then return end
    tree:add_packet_field(fields.reason, reader:take(reader:left(), "reason"), ENC_UTF_8)
  end,
  Expired = function(_, tree) tree:add_proto_expert_info(experts.loss) end,
  Request = function(reader, tree)
    reader:add(tree, "offset", 4)
    reader:add(tree, "until_offset", 4)
    local last = reader:add(tree, "until_number", 8):le_uint64()
    reader:add(tree, "packets", 2)
    return "until=" .. tostring(last)
  end,
  Progress = function(reader, tree) reader:add(tree, "room", 4) end,
  DescriptionRequest = function(reader, tree) reader:add(tree, "format", 8) end,
}

local function read_packet(reader, tree, info)
  if reader:add(tree, "magic", 2):raw() ~= "PS" then refuse("The magic is not PS") end
  if reader:add(tree, "version", 1):uint() ~= VERSION then refuse("The version is unknown") end
  local kind = KIND_NAMES[reader:add(tree, "kind", 1):uint()] or refuse("The kind is unknown")
  info:set(kind)
  reader:add(tree, "port", 2)
  reader:add(tree, "reserved", 2)
  local session = reader:add(tree, "session", 8):le_uint64()
  local number = reader:add(tree, "number", 8):le_uint64()
  info:append(string.format(" session=%s number=%s", session:tohex(), tostring(number)))
  local detail = BODIES[kind] and BODIES[kind](reader, tree, number)
  if detail then info:append(" " .. detail) end
end

function penstock.dissector(tvb, pinfo, root)
  pinfo.cols.protocol = "Penstock"
  pinfo.cols.info:clear()
  local tree = root:add(penstock, tvb())
  local reader = setmetatable({ tvb = tvb, at = 0 }, Reader)
  local is_whole, fault = pcall(read_packet, reader, tree, pinfo.cols.info)
  if not is_whole then
    if type(fault) ~= "table" then error(fault) end
    tree:add_proto_expert_info(fault.expert, fault.text)
    pinfo.cols.info:append(" [" .. fault.text .. "]")
  end
  return tvb:len()
end

penstock:register_heuristic("udp", function(tvb, pinfo, root)
  if tvb:reported_len() < HEADER_SIZE or tvb:len() < 4 then return false end
  local is_ours = tvb:raw(0, 2) == "PS" and tvb(2, 1):uint() == VERSION
  if not (is_ours and KIND_NAMES[tvb(3, 1):uint()]) then return false end
  penstock.dissector(tvb, pinfo, root)
  return true
end)
DissectorTable.get("udp.port"):add_for_decode_as(penstock)
