#include "client/files/swarm/messages.h"

#include "client/peers/fields.h"

namespace penstock::client::files {
namespace {

constexpr std::size_t kMaxTextSize = 8192;

bool fits(const Join& join, PieceIndex /*pieces*/) { return join.who.size() <= kMaxTextSize; }
bool fits(const Quit& quit, PieceIndex /*pieces*/) { return quit.why.size() <= kMaxTextSize; }
bool fits(const AskDigests& ask, PieceIndex pieces) { return ask.first < pieces; }

bool fits(const Window& window, PieceIndex pieces) {
  return window.first <= window.end && window.end <= pieces;
}

bool fits(const auto& message, [[maybe_unused]] PieceIndex pieces) {
  if constexpr (requires { message.piece; }) return message.piece < pieces;
  return true;
}

}  // namespace

void fields_of(Plain auto& message, auto& field) { field(message); }
void fields_of(Join& join, auto& field) { field(join.who); }
void fields_of(Stored& /*stored*/, auto& /*field*/) {}
void fields_of(Quit& quit, auto& field) { field(quit.why); }
void fields_of(Answer& answer, auto& field) { field.rest(answer.body); }

void write(Message message, std::vector<std::byte>& to) { write_fields(message, to); }

Result<Message> read_message(Bytes bytes, const Content& content) {
  Message message;
  TRY(read_fields(bytes, message));
  const auto is_within = [&](const auto& each) { return fits(each, content.pieces()); };
  if (!std::visit(is_within, message)) return fail("it sent a message that is past the limits");
  return message;
}

}  // namespace penstock::client::files
