#include "wire/capture/lines.h"

#include <algorithm>

namespace penstock::wire::capture {
namespace {

constexpr std::size_t kMaxOthersListed = 32;

}  // namespace

std::optional<unsigned> Lines::line_of(Endpoint destination, const Packet& packet) {
  const auto line = static_cast<unsigned>(std::ranges::find(lines_, destination) - lines_.begin());
  const bool joins = line == lines_.size() && !named_ && line < kMaxLines &&
                     (line == 0 || packet.session == session_);
  if (joins) {
    lines_.push_back(destination);
    others_.erase(destination);
  }
  if (line < lines_.size()) {
    session_ = packet.session;
    return line;
  }
  if (others_.size() < kMaxOthersListed || others_.contains(destination)) {
    ++others_.try_emplace(destination, Other{.session = packet.session}).first->second.packets;
  }
  return std::nullopt;
}

std::string Lines::describe_lines() const {
  std::string text;
  for (const Endpoint line : lines_) text += (text.empty() ? "" : " and ") + to_string(line);
  return text;
}

std::string Lines::describe_others() const {
  std::string text;
  for (const auto& [destination, other] : others_) {
    text += fmt::format("\n  {:<21}  session {:<10}  {} packet{}", to_string(destination),
                        to_string(other.session), other.packets, other.packets == 1 ? "" : "s");
  }
  return text;
}

}  // namespace penstock::wire::capture
