#include "dataplane/repair/twin_link.h"

#include "base/random.h"
#include "wire/framing.h"

namespace penstock::dataplane {
namespace {

namespace twin = wire::twin;

const char* state_of(const twin::Pact& pact, Instant now) {
  switch (pact.phase()) {
    case twin::Phase::kWaiting: return pact.hears_partner(now) ? "waiting" : "alone";
    case twin::Phase::kProposing:
    case twin::Phase::kJoining: return "joining";
    case twin::Phase::kLive: return pact.has_counterpart(now) ? "paired" : "alone";
    case twin::Phase::kOut: break;
  }
  return "out";
}

std::string_view reason_for(twin::Pact::Fault fault) {
  using enum twin::Pact::Fault;
  switch (fault) {
    case kNone: return "";
    case kCannotFetch: return "it lacks events that its twin has sent, and cannot get them";
    case kLacksChange: return "it has made a change that its twin has not";
    case kDiffers: return "its changes or gaps differ from its twin's";
    case kOverrun: break;
  }
  return "one of its workers fell too far behind the others";
}

}  // namespace

TwinLink::TwinLink(const plant::Channel& spec, Postbox postbox, std::size_t log_size,
                   wire::Reorderer& feed, Fanout& fanout)
    : framing_{spec.framing},
      postbox_{std::move(postbox)},
      feed_{feed},
      fanout_{fanout},
      // By chance, since an appliance that replaces a dead one counts its incarnations afresh.
      pact_{{.life = random_id(), .rank = postbox_.peer.key(), .gap_timeout = spec.gap_timeout},
            feed,
            *this},
      log_{log_size,
           framing_ == plant::Framing::kIexTp ? wire::iextp::kByteOrder : std::endian::big} {}

std::optional<Bytes> TwinLink::accept(const nic::Datagram& datagram, Instant now) {
  const std::optional<twin::Message> message =
      datagram.source == postbox_.peer ? twin::parse(datagram.payload) : std::nullopt;
  if (!message) {
    strays_.add();
  } else if (const auto* status = std::get_if<twin::Status>(&*message)) {
    pact_.hear(*status, now);
  } else if (const auto* request = std::get_if<twin::Request>(&*message)) {
    serve(*request);
  } else {
    return std::get<twin::Reply>(*message).datagram;
  }
  return std::nullopt;
}

void TwinLink::ask(const wire::Holes::Request& request) const {
  postbox_.send([&](MutableBytes room) {
    return twin::write(room.data(),
                       twin::Request{feed_.session().name(), request.first, request.count});
  });
}

void TwinLink::serve(const twin::Request& request) {
  if (request.session != feed_.session().name()) return;
  const bool is_iex = framing_ == plant::Framing::kIexTp;
  const std::size_t header_size = is_iex ? wire::iextp::kHeaderSize : wire::moldudp64::kHeaderSize;
  postbox_.send([&](MutableBytes room) -> std::size_t {
    const MutableBytes datagram = room.subspan(twin::write(room.data(), twin::Reply{}));
    const auto [count, size] =
        log_.copy(request.first, request.count, datagram.subspan(header_size));
    if (count == 0) return 0;
    if (is_iex) {
      wire::iextp::Header header = fanout_.feed().iex_header;
      header.session = wire::iextp::session_id(request.session);
      header.payload_length = static_cast<std::uint16_t>(size);
      header.count = count;
      header.first = request.first;
      wire::iextp::write_header(datagram.data(), header);
    } else {
      wire::moldudp64::write_header(datagram.data(), request.session, request.first, count);
    }
    served_.add(count);
    return twin::kHeaderSize + header_size + size;
  });
}

void TwinLink::poll(Instant now) {
  const Relay* relay = fanout_.relay();
  if (relay != nullptr && std::exchange(overruns_, relay->overruns()) != relay->overruns()) {
    pact_.fall_out(twin::Pact::Fault::kOverrun);
  }
  std::optional<twin::Status> status = pact_.report(now, fanout_.plan().coming_changes);
  if (!status) return;
  status->first_held = log_.first_held();
  postbox_.send([&](MutableBytes room) { return twin::write(room.data(), *status); });
  state_ = state_of(pact_, now);
  fault_ = pact_.fault();
}

void TwinLink::name_streams(std::uint64_t origin) {
  fanout_.name_streams_alike(origin, number_of(feed_.session().first()),
                             number_of(feed_.session().next()));
}

void TwinLink::report(plant::ChannelReport& report) const {
  report.twin = state_.load();
  report.twin_fault = reason_for(fault_);
  report.counters.push_back({"served_to_twin", served_.value()});
  report.counters.push_back({"twin_strays", strays_.value()});
}

}  // namespace penstock::dataplane
