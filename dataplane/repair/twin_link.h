#pragma once

#include <atomic>
#include <optional>

#include "dataplane/channel/fanout.h"
#include "dataplane/repair/postbox.h"
#include "wire/twin/feed_log.h"
#include "wire/twin/pact.h"

namespace penstock::dataplane {

/// Joins a feed's channel to its twin on another appliance: it carries their pact, and keeps the
/// feed for the twin to ask for. Used by the channel's worker. Allocates only when it is made.
class TwinLink final : private wire::twin::Pact::Sink {
 public:
  TwinLink(const plant::Channel& spec, Postbox postbox, std::size_t log_size, wire::Reorderer& feed,
           Fanout& fanout);

  wire::twin::Pact& pact() { return pact_; }
  wire::twin::FeedLog& log() { return log_; }

  /// Returns the feed's datagram, if this is the reply to a request.
  std::optional<Bytes> accept(const nic::Datagram& datagram, Instant now);
  void ask(const wire::Holes::Request& request) const;
  /// Sends the status, if one is due.
  void poll(Instant now);
  [[nodiscard]] Instant deadline() const { return pact_.deadline(); }

  /// For any thread.
  void report(plant::ChannelReport& report) const;

 private:
  void name_streams(std::uint64_t origin) override;
  void set_muted(bool is_muted) override { fanout_.set_muted(is_muted); }
  void serve(const wire::twin::Request& request);

  plant::Framing framing_;
  Postbox postbox_;
  const wire::Reorderer& feed_;
  Fanout& fanout_;
  wire::twin::Pact pact_;
  wire::twin::FeedLog log_;
  std::uint64_t overruns_ = 0;

  std::atomic<const char*> state_{"waiting"};
  std::atomic<wire::twin::Pact::Fault> fault_{};
  Counter served_;
  Counter strays_;
};

}  // namespace penstock::dataplane
