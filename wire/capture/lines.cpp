#include "wire/capture/lines.h"

#include <algorithm>

namespace penstock::wire::capture {
namespace {

constexpr std::size_t kMaxOthersListed = 32;
constexpr std::uint64_t kMaxLag = 1'000'000;  // events between one line and the other

std::size_t digest_of(const Packet& packet) {
  return std::hash<std::string_view>{}(text_of(packet.events.front()));
}

}  // namespace

std::optional<unsigned> Lines::line_of(Endpoint destination, const Packet& packet) {
  const auto line = static_cast<unsigned>(std::ranges::find(lines_, destination) - lines_.begin());
  if (line == lines_.size()) {
    if (!may_join(destination, packet)) {
      leave_out(destination, packet);
      return std::nullopt;
    }
    lines_.push_back(destination);
    others_.erase(destination);
  }
  if (has_vacancy()) remember(packet);
  return line;
}

bool Lines::may_join(Endpoint destination, const Packet& packet) const {
  if (!has_vacancy()) return false;
  if (lines_.empty()) return true;
  const auto other = others_.find(destination);
  if (other != others_.end() && other->second.contradicted) return false;
  return packet.session == session_ && !contradicts(packet) &&
         std::max(packet.first, reached_) - std::min(packet.first, reached_) <= kMaxLag;
}

/// An exchange may give all its feeds of a day one session name, so the name alone proves little.
bool Lines::contradicts(const Packet& packet) const {
  const Sample& sample = samples_[number_of(packet.first) % samples_.size()];
  return packet.session == session_ && !packet.events.empty() && sample.number == packet.first &&
         sample.digest != digest_of(packet);
}

void Lines::remember(const Packet& packet) {
  if (std::exchange(session_, packet.session) != packet.session) samples_ = {};
  reached_ = packet.end();
  if (packet.events.empty()) return;
  samples_[number_of(packet.first) % samples_.size()] = {packet.first, digest_of(packet)};
}

void Lines::leave_out(Endpoint destination, const Packet& packet) {
  if (others_.size() == kMaxOthersListed && !others_.contains(destination)) return;
  Other& other = others_.try_emplace(destination, Other{.session = packet.session}).first->second;
  ++other.packets;
  other.contradicted = other.contradicted || contradicts(packet);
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
