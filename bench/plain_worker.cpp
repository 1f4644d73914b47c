#include "bench/plain_worker.h"

#include <set>

#include "dataplane/stream/feed_stream.h"
#include "schemas/catalog.h"
#include "tests/support/ring_appliance.h"
#include "wire/moldudp64.h"

namespace penstock::bench {
namespace {

namespace mold = wire::moldudp64;

struct PlainQuote {
  char side = 0;
  std::uint32_t shares = 0;
  std::uint32_t price = 0;
  std::array<char, 4> venue{};
};

bool passes(const Alert& alert, const PlainQuote& quote) {
  switch (alert.shape) {
    case Alert::Shape::kAboveAndLarge:
      return quote.price > alert.low && quote.shares >= alert.shares;
    case Alert::Shape::kBandAndSide:
      return quote.price >= alert.low && quote.price <= alert.high && quote.side == alert.side;
    case Alert::Shape::kVenueAndLarge:
      return quote.venue == alert.venue && quote.shares > alert.shares;
    case Alert::Shape::kOutsideBand: break;
  }
  return quote.price < alert.low || quote.price > alert.high;
}

}  // namespace

PlainWorker::PlainWorker(const Quotes& quotes, const config::Config& config)
    : network_{support::open_network(config)},
      listener_{network_->port(0).listen(support::kFeed, 0).value()},
      pacer_{std::array{&network_->port(0).queue(0)}},
      schema_{must(schemas::open_schema("itch50", ""))},
      outbox_{kStreams, config::Dataplane{}.max_delay},
      room_(mold::kMaxEvents) {
  nic::Port& port = network_->port(0);
  for (std::uint32_t stream = 0; stream < kStreams; ++stream) {
    streams_.push_back(std::make_unique<dataplane::MoldStream>(
        dataplane::Stream::Outlet{.pacer = pacer_,
                                  .pools = network_->pools(0),
                                  .capabilities = port.capabilities(),
                                  .route = port.route(support::desk(stream)).value(),
                                  .chain_above = config::Dataplane{}.chain_above,
                                  .history = config.dataplane.history != 0 ? &history_ : nullptr},
        plant::OnGap::kSkip, plant::Framing::kMoldUdp64));
    streams_.back()->begin_session(stream, 0);
  }
  for (const auto& [symbols, alert] : quotes.subscriptions) {
    for (std::string symbol : std::set(symbols.begin(), symbols.end())) {
      symbol.resize(8, ' ');
      alerts_[load_big<std::uint64_t>(bytes_of(symbol).data())].push_back(alert);
    }
  }
}

void PlainWorker::poll(Instant now) {
  nic::Queue& queue = network_->port(0).queue(0);
  const std::span<const nic::Datagram> burst = queue.receive(now);
  for (const nic::Datagram& datagram : burst) {
    const auto packet = mold::parse(datagram.payload, std::span<Bytes, mold::kMaxEvents>{room_});
    for (const Bytes event : packet.value().events) match(event, datagram.buffer);
  }
  outbox_.settle();
  if (burst.empty()) {
    outbox_.send_all();
  } else {
    outbox_.send_due(now);
  }
  pacer_.run(now);
  queue.flush();
}

void PlainWorker::match(Bytes event, rte_mbuf* buffer) {
  ++events_;
  const auto listed = alerts_.find(load_big<std::uint64_t>(&event[24]));
  if (listed == alerts_.end()) return;
  PlainQuote quote{.side = static_cast<char>(event[19]),
                   .shares = load_big<std::uint32_t>(&event[20]),
                   .price = load_big<std::uint32_t>(&event[32])};
  std::memcpy(quote.venue.data(), &event[36], quote.venue.size());
  dataplane::Parcel parcel{.event = event, .format = schema_->format.get(), .buffer = buffer};
  for (const Alert& alert : listed->second) {
    if (passes(alert, quote) && std::exchange(last_event_[alert.stream], events_) != events_) {
      outbox_.add(*streams_[alert.stream], parcel);
    }
  }
}

}  // namespace penstock::bench
