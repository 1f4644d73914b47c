#include "dataplane/cluster/trunk.h"

#include <algorithm>

namespace penstock::dataplane {

namespace cluster = wire::cluster;

namespace {

/// Longer than a change of source or of home takes, so that neither makes streams stale.
constexpr Duration kStaleWhenCutOffFor = std::chrono::seconds{1};
constexpr Duration kStandbySilence = std::chrono::seconds{1};

}  // namespace

Trunk::Trunk(const Settings& settings, Fanout& fanout, Outbox& outbox,
             const matcher::Selection& interests, Door* door)
    : self_{settings.reader.self},
      delivers_{settings.reader.delivers},
      post_{settings.post},
      braid_{fanout, interests.schema()},
      sieve_{interests},
      reader_{settings.reader, braid_, outbox, post_},
      door_{door} {
  braid_.itinerary.burst = fanout.reader().events().data();
  for (cluster::Strand::Settings each = settings.strand; each.uplink.strand < settings.strands;
       ++each.uplink.strand) {
    braid_.strands.emplace_back(each);
  }
}

void Trunk::take_up(const TrunkPlan& plan) {
  if (std::exchange(plan_, &plan) == &plan) return;
  plan.reader_patch.apply();
  plan.index_patch.apply();
  post_.take_up(plan);
  settle_role();
}

void Trunk::settle_role() {
  const bool goes_on = leads_ && plan_->term == braid_.first_log().end().term;
  const bool leads = plan_->term > highest_term_ || (goes_on && plan_->term == highest_term_);
  if (leads_ && !(leads && goes_on)) reader_.skip_own_list();
  if (leads && !goes_on) begin_leading();
  if (std::exchange(leads_, leads) != leads && door_ != nullptr) door_->change_role();
  braid_.fanout.set_author(author());
  if (leads) author_.take_up(*plan_);
  const bool is_standby = door_ != nullptr && plan_->route.is_home;
  for (std::size_t i = 0; i < braid_.strands.size(); ++i) {
    braid_.strands[i].route(plan_->route.strands[i], leads, is_standby);
  }
}

void Trunk::begin_leading() {
  highest_term_ = plan_->term;
  copied_ = 0;
  if (delivers_) braid_.fanout.feed().is_live = true;
  // In fast mode the last home may have acknowledged events that reached nobody.
  const bool lacks_nothing =
      plan_->is_reliable && plan_->route.lead.value().continues && has_whole_list();
  if (leads_ || lacks_nothing) return author_.take_over({plan_->term, reader_.position()});
  reader_.break_off();
  author_.begin_list(plan_->term, door_ != nullptr);
}

bool Trunk::has_whole_list() const {
  return reader_.has_footing() &&
         std::ranges::all_of(braid_.strands, [&](const cluster::Strand& each) {
           return each.log().complete_for(reader_.position()).has(cluster::kEverything);
         });
}

/// A home that has been paused learns from its peers that it is one no longer.
void Trunk::note_term(std::uint64_t term) {
  if (term <= highest_term_) return;
  highest_term_ = term;
  if (!leads_) return;
  braid_.fanout.finish_burst();
  settle_role();
}

void Trunk::accept(const nic::Datagram& datagram, Instant now) {
  const std::optional<cluster::Packet> packet = post_.receive(datagram.payload);
  if (!packet) return;
  const auto& [envelope, message] = *packet;
  cluster::Strand& strand = braid_.strands[envelope.strand];
  if (const auto* data = std::get_if<cluster::Data>(&message)) {
    note_term(data->first.term);
    const std::size_t added = strand.accept(*data, envelope, now);
    // A rendezvous point that may have missed a subscription passes everything on.
    const bool has_all_filters = data->revision != 0 && plan_->interests >= data->revision;
    if (strand.matches() && has_all_filters) sift(strand.log(), added);
  } else if (const auto* pull = std::get_if<cluster::Pull>(&message)) {
    note_term(pull->next.term);
    strand.accept(*pull, envelope, post_, now);
    if (leads_ && pull->is_standby) count_copies(now);
  } else if (const auto* status = std::get_if<cluster::Status>(&message)) {
    note_term(status->end.term);
    strand.accept(*status, envelope, now);
  } else if (const auto* carried = std::get_if<cluster::Carried>(&message)) {
    if (!carried->is_reply)
      ways_back_[carried->edge % Seats::kCount] = {envelope.to, envelope.from, envelope.via};
    accept(*carried, datagram, now);
  } else if (const auto* request = std::get_if<cluster::FormatRequest>(&message)) {
    FormatFetch::answer(*request, envelope, braid_.fanout.plan(), post_);
  } else {
    reader_.formats().accept(std::get<cluster::FormatPiece>(message));
  }
}

/// At a rendezvous point, narrows down who wants the latest entries. One that it cannot read whole
/// goes to all.
void Trunk::sift(cluster::Log& log, std::size_t added) {
  std::array<cluster::Entry*, matcher::kBurst> entries;
  for (cluster::Log::Index index = log.newest() - added; index != log.newest();) {
    std::size_t count = 0;
    for (; index != log.newest() && count < entries.size(); ++index) {
      cluster::Entry& entry = log[index];
      const schemas::Binding* binding = braid_.fanout.plan().binding_of(braid_.format_of(entry));
      if (entry.kind != cluster::Entry::Kind::kEvent || binding == nullptr) continue;
      sifted_[count] = braid_.event_of(entry, log.bytes_of(index), *binding);
      if (sifted_[count].layout != nullptr) entries[count++] = &entry;
    }
    for (std::size_t i = 0; const Seats wanted_by : sieve_.sift({sifted_.data(), count})) {
      entries[i++]->wanted_by = wanted_by;
    }
  }
}

void Trunk::accept(const cluster::Carried& carried, const nic::Datagram& datagram, Instant now) {
  if (door_ == nullptr) return;
  if (carried.is_reply && carried.edge == self_) {
    door_->accept_reply(carried.datagram);
  } else if (!carried.is_reply && leads_) {
    nic::Datagram inner = datagram;
    inner.payload = carried.datagram;
    door_->accept_carried(inner, carried.edge, now);
  } else {
    carry(carried);
  }
}

void Trunk::carry(cluster::Carried carried) {
  const auto way =
      carried.is_reply ? ways_back_[carried.edge % Seats::kCount] : braid_.strands.front().way_up();
  const bool fits = carried.datagram.size() + cluster::kCarriageSize <= post_.max_datagram();
  if (way && fits && ++carried.hops <= plant::kMaxAppliances) post_.send(*way, carried);
}

bool Trunk::deliver(Instant now) {
  if (leads_) return false;
  const bool has_more = braid_.fanout.is_congested() || reader_.read(now);
  if (delivers_)
    braid_.fanout.feed().is_live = reader_.is_feed_live() && now < fed_at_ + kStaleWhenCutOffFor;
  return has_more;
}

bool Trunk::send(bool has_input, Instant now) {
  const cluster::Strand::Own own{leads_ ? author_.end() : reader_.position(),
                                 door_ != nullptr && plan_->route.is_home && has_whole_list()};
  bool is_busy = false;
  for (cluster::Strand& strand : braid_.strands) is_busy |= strand.poll(own, has_input, post_, now);
  if (leads_ && door_ != nullptr) count_copies(now);
  show_state(now);
  return is_busy;
}

Instant Trunk::deadline() const {
  Instant earliest = leads_ ? kNever : reader_.deadline();
  for (const cluster::Strand& strand : braid_.strands)
    earliest = std::min(earliest, strand.deadline());
  return earliest;
}

/// A standby that has gone over to a later home says so no more, which keeps a fenced-off home from
/// telling any publisher that an event is safe.
void Trunk::count_copies(Instant now) {
  const cluster::Strand& strand = braid_.strands.front();
  const auto held_by = [&](Seat seat) {
    const cluster::Pull& pull = strand.downlink(seat).pull();
    return pull.is_standby && pull.next.term == plan_->term ? pull.held : 0;
  };
  cluster::Position least = author_.end();
  Seats awaited;
  for (const Seat seat : plan_->route.lead.value().awaited) {
    least = std::min(least, held_by(seat));
    awaited.add(seat);
  }
  copied_ = std::max(copied_, least);
  Seats heard;
  Seats in_step;
  strand.pullers().for_each([&](Seat seat) {
    if (held_by(seat) == 0 || now >= strand.downlink(seat).heard_at() + kStandbySilence) return;
    heard.add(seat);
    if (awaited.has(seat) && held_by(seat) >= copied_) in_step.add(seat);
  });
  shown_.standbys.set(heard);
  shown_.in_step.set(in_step);
}

std::optional<wire::native::Intake::Storage> Trunk::copies() const {
  if (!plan_->is_reliable) return std::nullopt;
  const bool is_full = std::ranges::any_of(braid_.strands, [](const cluster::Strand& each) {
    return each.log().is_half_full_from(each.safe());
  });
  const bool awaits = !plan_->route.lead.value().awaited.empty();
  return {{author_.end(), awaits ? copied_ : author_.end(), is_full ? 0 : kMaxEventSize}};
}

}  // namespace penstock::dataplane
