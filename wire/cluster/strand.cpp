#include "wire/cluster/strand.h"

#include <algorithm>

namespace penstock::wire::cluster {

void Strand::route(const plant::StrandRoute& route, bool leads, bool wants_everything) {
  leads_ = leads;
  matches_ = route.matches;
  keeps_ = Seats::of(route.keeps) | Seats::just(settings_.uplink.self);
  if (wants_everything) keeps_.add(kEverything);
  uplink_.route(leads ? std::span<const plant::Path>{} : route.paths);
}

void Strand::accept(const Pull& pull, const Envelope& envelope, Post& post, Instant now) {
  if (pull.wants_status) {
    post.send({envelope.to, envelope.from, envelope.via, envelope.strand},
              status_for(pull, envelope.from));
  }
  downlinks_[envelope.from].hear(pull, envelope, log_, now);
  pullers_.add(envelope.from);
}

Status Strand::status_for(const Pull& pull, Seat seat) const {
  Status status{.serial = pull.serial, .end = log_.end(), .upstream = upstream()};
  if (const std::optional<Place> place = log_.resume(pull.next)) {
    status.granted = pull.wanted & log_.complete_for(place->position);
  }
  // One that has had an earlier list can have all of this one. A newcomer has no use for the past.
  const bool has_all = log_.floor() == 0 && log_.complete_for(0).has(seat);
  if (has_all && pull.next.term != 0 && pull.next.term < log_.first_era().term) {
    status.offer = {{log_.first_era().term, 0}, pull.wanted & log_.complete_for(0)};
  } else {
    status.offer = {log_.end(), pull.wanted & log_.complete_for(log_.end().position), log_.state()};
  }
  return status;
}

bool Strand::poll(Own own, bool has_input, Post& post, Instant now) {
  Uplink::Needs needs{.wanted = keeps_, .safe = own.delivered};
  if (own.is_whole) needs.held = own.delivered;
  bool is_busy = false;
  pullers_.for_each([&](Seat seat) {
    Downlink& link = downlinks_[seat];
    if (now >= link.heard_at() + Downlink::kPatience) {
      link.forget();
      pullers_.remove(seat);
    }
    const Pull& pull = link.pull();
    if (pull.is_attached || pull.is_courting) needs.wanted = needs.wanted | pull.wanted;
    if (pull.is_attached && pull.next.term == log_.end().term)
      needs.safe = std::min(needs.safe, pull.safe);
    is_busy |= link.send(log_, settings_.pace, has_input, post, now);
  });
  safe_ = needs.safe;
  if (!leads_) uplink_.poll(needs, log_, post, now);
  return is_busy;
}

Instant Strand::deadline() const {
  Instant earliest = leads_ ? kNever : uplink_.deadline();
  pullers_.for_each([&](Seat seat) { earliest = std::min(earliest, downlinks_[seat].deadline()); });
  return earliest;
}

Seats Strand::upstream() const {
  const Seats self = Seats::just(settings_.uplink.self);
  const Seats beyond = uplink_.sources().upstream();
  return leads_ ? self : beyond.empty() || beyond.includes(self) ? Seats{} : beyond | self;
}

std::optional<Envelope> Strand::way_up() const {
  const Sources::Source* source = uplink_.sources().current();
  if (source == nullptr) return std::nullopt;
  return Envelope{settings_.uplink.self, source->seat, source->via, settings_.uplink.strand};
}

}  // namespace penstock::wire::cluster
