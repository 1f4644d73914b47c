#include "wire/cluster/uplink.h"

#include <algorithm>
#include <utility>

namespace penstock::wire::cluster {
namespace {

constexpr Duration kAnswerWithin = std::chrono::milliseconds{1};
constexpr unsigned kPacketsToAnswer = 8;

}  // namespace

void Uplink::route(std::span<const plant::Path> paths) {
  if (sources_.set(paths)) next_probe_ = {};
}

void Uplink::accept(const Status& status, const Envelope& envelope, Instant now) {
  if (status.serial < probes_.front() || status.serial > serial_) return;
  sources_.hear(status, envelope, now);
  has_news_ = true;
}

std::size_t Uplink::accept(const Data& data, const Envelope& envelope, Log& log, Instant now) {
  if (!sources_.hear(data, envelope, now) || data.first.term < log.end().term) return 0;
  if (!data.granted.has(settings_.self)) {
    has_news_ = true;
    return 0;
  }
  if (!enter_term(data, log) || data.first.position > log.end().position) {
    ask_again(data, now);
    return 0;
  }
  const bool is_urgent = data.wants_pull || ++unanswered_ >= kPacketsToAnswer;
  answer_due_ = std::min(answer_due_, is_urgent ? now : now + kAnswerWithin);
  if (data.end < log.end().position) return 0;

  log.cover(data.granted);
  if (data.revision != 0) log.revise(data.revision);
  const Log::Index first = log.newest();
  EntryReader reader{data};
  while (reader.next()) {
    if (reader.entry().position < log.end().position) continue;
    log.append(reader.entry(), reader.bytes());
    sources_.measure(reader.entry());
  }
  if (reader.has_read_all()) log.extend_to(data.end);
  return log.newest() - first;
}

bool Uplink::enter_term(const Data& data, Log& log) {
  if (data.first.term == log.end().term) return true;
  if (data.follows == 0 || data.follows > log.end().term) return false;
  is_orphan_ = !log.go_back_to_term(data.follows);
  if (is_orphan_ || data.first.position > log.end().position) return false;
  log.begin_term(data.first);
  return true;
}

/// All that was in flight behind a lost packet shows the same hole, and is of the same round.
void Uplink::ask_again(const Data& data, Instant now) {
  if (data.round == round_) {
    ++round_;
    resends_.add();
  } else if (!data.wants_pull) {
    return;
  }
  answer_due_ = now;
}

void Uplink::poll(const Needs& needs, Log& log, Post& post, Instant now) {
  if (std::exchange(has_news_, false) || now >= next_probe_) choose(needs, log, now);
  if (now >= next_probe_) {
    next_probe_ = now + Sources::kProbeEvery;
    std::shift_left(probes_.begin(), probes_.end(), 1);
    probes_.back() = serial_ + 1;
    sources_.note_probe(log.end(), now);
    for (const Sources::Source& each : sources_.all()) pull(each, needs, true, log, post);
  }
  // Publishers wait for a standby's word, and new subscribers for their events.
  const bool is_awaited =
      needs.held.value_or(told_held_) != told_held_ || needs.wanted != told_wanted_;
  if (now < answer_due_ && !is_awaited) return;
  answer_due_ = kNever;
  if (const Sources::Source* source = sources_.current()) pull(*source, needs, false, log, post);
}

void Uplink::choose(const Needs& needs, Log& log, Instant now) {
  const Place place = is_orphan_ ? Place{} : log.end();
  if (sources_.choose(place, needs.wanted & log.complete_for(place.position), now)) {
    ++round_;
    answer_due_ = now;
  }
  const std::optional<Status::Offer> offer = sources_.last_resort(log.end(), now);
  if (!offer) return;
  log.restart(offer->place, offer->granted, offer->state);
  is_orphan_ = false;
  probes_.fill(serial_ + 1);  // answers to earlier ones are about another place
  next_probe_ = now;
}

void Uplink::pull(const Sources::Source& source, const Needs& needs, bool wants_status,
                  const Log& log, Post& post) {
  const Sources::Source* current = sources_.current();
  post.send({settings_.self, source.seat, source.via, settings_.strand},
            Pull{.serial = ++serial_,
                 .next = log.end(),
                 .wanted = needs.wanted,
                 .granted = needs.wanted & log.complete_for(log.end().position),
                 .revision = log.revision_at(log.end().position),
                 .safe = needs.safe,
                 .held = needs.held.value_or(0),
                 .window = settings_.window,
                 .round = round_,
                 .via = current != nullptr ? current->via : 0,
                 .is_standby = needs.held.has_value(),
                 .is_attached = current != nullptr && current->seat == source.seat,
                 .is_courting = sources_.courted() == source.seat,
                 .wants_status = wants_status});
  if (current != &source) return;
  unanswered_ = 0;
  answer_due_ = kNever;
  told_held_ = needs.held.value_or(0);
  told_wanted_ = needs.wanted;
}

}  // namespace penstock::wire::cluster
