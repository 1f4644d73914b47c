#include "tests/support/events.h"

#include "schemas/catalog.h"
#include "wire/framing.h"

namespace penstock::support {
namespace {

std::string header(std::uint64_t first, std::uint16_t count, std::string_view session) {
  std::string packet(wire::moldudp64::kHeaderSize, '\0');
  wire::SessionName name{};
  session.copy(name.data(), name.size());
  wire::moldudp64::write_header(reinterpret_cast<std::byte*>(packet.data()), name,
                                wire::Sequence{first}, count);
  return packet;
}

}  // namespace

const schemas::Schema& itch() {
  static const schemas::Schema& schema = schemas::find_built_in("itch50").value()->schema;
  return schema;
}

std::string encode(const schemas::Schema& schema, char type,
                   std::initializer_list<FieldValue> fields) {
  const schemas::Binding::Shortcut& shortcut = schema.declared->shortcut;
  std::string event(shortcut.layouts.at(static_cast<std::uint8_t>(type))->size, '\0');
  event[shortcut.tag_offset] = type;
  for (const FieldValue& field : fields) set_field(schema, event, field);
  return event;
}

void set_field(const schemas::Schema& schema, std::string& event, const FieldValue& field) {
  const schemas::Layout& layout = *schema.declared->layout_of(bytes_of(event));
  const schemas::SourceId source = layout.sources[schema.find(field.name).value()];
  if (source == schemas::kNoSource) return;
  const std::size_t offset = schema.declared->sources.at(source).member->offset;
  const std::size_t size = schema.declared->sources.at(source).type->size;
  if (const auto* text = std::get_if<std::string_view>(&field.value)) {
    std::string padded{*text};
    padded.resize(size, ' ');
    event.replace(offset, size, padded);
    return;
  }
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t at = schema.format->byte_order() == std::endian::big ? size - 1 - i : i;
    event[offset + at] = static_cast<char>(std::get<std::int64_t>(field.value) >> (8 * i));
  }
}

std::vector<std::string> adds(std::int64_t first, std::int64_t last) {
  std::vector<std::string> events;
  for (std::int64_t n = first; n <= last; ++n) {
    events.push_back(
        encode(itch(), 'A',
               {{"locate", 1}, {"order_ref", n}, {"side", "B"}, {"shares", n}, {"stock", "AAPL"}}));
  }
  return events;
}

std::string mold(std::uint64_t first, std::span<const std::string> events,
                 std::string_view session) {
  std::string packet = header(first, static_cast<std::uint16_t>(events.size()), session);
  for (const std::string& event : events) {
    packet += static_cast<char>(event.size() >> 8);
    packet += static_cast<char>(event.size());
    packet += event;
  }
  return packet;
}

std::string iex(std::uint64_t first, std::span<const std::string> events, std::uint32_t session) {
  std::string packet(wire::iextp::kHeaderSize, '\0');
  for (const std::string& event : events) {
    packet += static_cast<char>(event.size());
    packet += static_cast<char>(event.size() >> 8);
    packet += event;
  }
  wire::iextp::write_header(
      reinterpret_cast<std::byte*>(packet.data()),
      {.protocol = 0x8003,
       .channel = 1,
       .session = session,
       .payload_length = static_cast<std::uint16_t>(packet.size() - wire::iextp::kHeaderSize),
       .count = static_cast<std::uint16_t>(events.size()),
       .first = wire::Sequence{first}});
  return packet;
}

std::string mold_end(std::uint64_t next, std::string_view session) {
  return header(next, wire::moldudp64::kEndOfSession, session);
}

}  // namespace penstock::support
