#include "wire/capture/lines.h"

#include <algorithm>

namespace penstock::wire::capture {
namespace {

constexpr std::size_t kMaxDestinations = 256;
// Two feeds may well open with the same few events.
constexpr std::uint64_t kConvincingAgreements = 64;

}  // namespace

void Lines::observe(Endpoint destination, const Packet& packet) {
  if (lines_.empty()) lines_.push_back(destination);
  if (destination == lines_.front()) session_ = packet.session;
  const bool may_join = has_vacancy() && !is_line(destination) && packet.session == session_;
  if (!records_.contains(destination)) {
    if (records_.size() >= kMaxDestinations && !is_line(destination)) return;
    records_[destination] = {.session = packet.session, .in_doubt = may_join};
  }
  if (named_ && lines_.size() < kMaxLines) return;
  if (packet.events.empty() || records_[destination].disagreement) return;
  if (is_line(destination) || may_join) compare(destination, packet);
}

void Lines::compare(Endpoint destination, const Packet& packet) {
  const bool is_a_line = destination == lines_.front();
  RecentEvents& own = is_a_line ? on_a_line_ : on_others_;
  const RecentEvents& opposite = is_a_line ? on_others_ : on_a_line_;
  // A feed that starts over under the same name gives its numbers to other events.
  const bool has_sent_events = std::exchange(records_[destination].has_sent_events, true);
  if (has_sent_events && packet.first == kFirstSequence) ++restarts_;
  const std::size_t session =
      RecentEvents::digest_of({packet.session.data(), packet.session.size()});

  for (std::size_t i = 0; i < packet.events.size(); ++i) {
    RecentEvents::Sighting seen{.number = packet.first + i,
                                .numbering = session + restarts_,
                                .digest = RecentEvents::digest_of(text_of(packet.events[i])),
                                .destination = destination};
    const auto* before = own.namesake_of(seen);
    if (before != nullptr && before->destination == destination && before->digest != seen.digest) {
      seen.numbering = session + ++restarts_;  // it started over, and its first packet was lost
    }
    own.remember(seen);
    const auto* twin = opposite.namesake_of(seen);
    if (twin == nullptr) continue;
    Record& other = records_[is_a_line ? twin->destination : destination];
    if (twin->digest == seen.digest) {
      ++other.agreements;
    } else if (!other.disagreement) {
      other.disagreement = seen.number;
    }
  }
}

bool Lines::is_in_doubt(Endpoint destination) const {
  const auto found = records_.find(destination);
  if (found == records_.end() || !has_vacancy()) return false;
  const Record& record = found->second;
  return record.in_doubt && !record.disagreement && record.agreements < kConvincingAgreements;
}

std::optional<unsigned> Lines::line_of(Endpoint destination) {
  if (destination == lines_.front()) return 0;
  const auto found = records_.find(destination);
  if (found == records_.end()) return std::nullopt;
  Record& record = found->second;
  record.in_doubt = false;
  if (has_vacancy() && record.agreements > 0 && !record.disagreement) lines_.push_back(destination);
  if (is_line(destination) && (named_ || !record.disagreement)) return 1;
  ++record.packets_left_out;
  return std::nullopt;
}

bool Lines::is_line(Endpoint destination) const {
  return std::ranges::find(lines_, destination) != lines_.end();
}

bool Lines::left_out_unasked() const {
  return !named_ && std::ranges::any_of(records_, [&](const auto& each) {
    return !is_line(each.first) && each.second.packets_left_out > 0;
  });
}

std::optional<Sequence> Lines::disagreement() const {
  if (lines_.size() < kMaxLines) return std::nullopt;
  const auto found = records_.find(lines_.back());
  return found == records_.end() ? std::nullopt : found->second.disagreement;
}

std::string Lines::describe_lines() const {
  std::string text;
  for (const Endpoint line : lines_) text += (text.empty() ? "" : " and ") + to_string(line);
  return text;
}

std::string Lines::describe_others() const {
  std::string text;
  for (const auto& [destination, record] : records_) {
    const std::uint64_t packets = record.packets_left_out;
    if (packets == 0 || is_line(destination)) continue;
    text += fmt::format("\n  {:<21}  session {:<10}  {} packet{}", to_string(destination),
                        to_string(record.session), packets, packets == 1 ? "" : "s");
  }
  return text;
}

}  // namespace penstock::wire::capture
