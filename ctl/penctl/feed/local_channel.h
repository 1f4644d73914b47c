#pragma once

#include <cstdint>

#include "ctl/penctl/feed/consumer.h"
#include "ctl/penctl/feed/event_output.h"
#include "matcher/selector.h"

namespace penstock::penctl {

/// A channel with one subscription, inside penctl: the workers' own selector, ending in an output.
class LocalChannel final : public Consumer, private matcher::Selector::Sink {
 public:
  struct Subscription {
    matcher::Rule rule;
    bool follows = false;
    std::uint64_t max_events = 0;
    EventOutput* output = nullptr;  ///< with none, events are only counted
  };

  /// The schema and the output must outlive the channel.
  LocalChannel(const schemas::Schema& schema, Settings settings, Subscription subscription);

  void take(wire::Sequence first, std::span<const Bytes> events) override;
  Result<> flush() override;
  [[nodiscard]] bool is_done() const override { return selected_ == max_events_ || !written_; }

  [[nodiscard]] std::uint64_t selected() const { return selected_; }

 private:
  void session_began(const wire::SessionName& name, wire::Sequence first) override;
  void deliver(std::span<const schemas::Event> burst,
               std::span<const matcher::Match> matches) override;
  void withhold(matcher::TargetId target) override;

  matcher::Selection selection_;
  matcher::Selector selector_;
  const schemas::Binding& declared_;
  EventOutput* output_;
  Result<> written_;
  std::uint64_t max_events_;
  std::uint64_t selected_ = 0;
};

}  // namespace penstock::penctl
