#include "client/arrays/messages.h"

#include "client/peers/fields.h"

namespace penstock::client::arrays {

void fields_of(Part& part, auto& field) {
  field.count(part, kMaxDimensions);
  for (Range& range : part) {
    for (std::uint64_t* each : {&range.start, &range.end, &range.stride, &range.length})
      field(*each);
  }
}

void fields_of(Want& want, auto& field) {
  field(want.holds_back);
  fields_of(want.part, field);
  field(want.layout);
  field(want.recipe.filter);
  field(want.recipe.code);
}

void fields_of(Ask& ask, auto& field) {
  field(ask.first);
  field(ask.end);
}

void fields_of(Have& have, auto& field) {
  field(have.next);
  fields_of(have.part, field);
}

void fields_of(Chunk& chunk, auto& field) {
  std::uint16_t reserved = 0;
  field(chunk.has_mask);
  field(reserved);
  field(chunk.count);
  field(chunk.step);
  field.rest(chunk.body);
}

void fields_of(Fault& fault, auto& field) {
  field(fault.step);
  field(fault.text);
}

void write(Message message, std::vector<std::byte>& to) { write_fields(message, to); }

Result<Message> read_message(Bytes bytes) {
  Message message;
  TRY(read_fields(bytes, message));
  if (const auto* want = std::get_if<Want>(&message)) TRY(check(want->part));
  if (const auto* have = std::get_if<Have>(&message)) TRY(check(have->part));
  return message;
}

}  // namespace penstock::client::arrays
