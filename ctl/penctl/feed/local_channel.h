#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "ctl/penctl/feed/event_output.h"
#include "matcher/selector.h"
#include "wire/sequencer.h"

namespace penstock::penctl {

/// A channel with one subscription, inside penctl: the workers' sequencer and selector, ending in
/// an output. Gaps, malformed events and changes of session are told on standard error.
class LocalChannel final : private wire::Sequencer::Sink, private matcher::Selector::Sink {
 public:
  static constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

  struct Settings {
    matcher::Rule rule;
    bool follows = false;
    wire::Sequencer::Settings sequencing;
    std::uint64_t max_events = kUnlimited;
    std::uint64_t max_notices = kUnlimited;
  };

  /// With no output, events are only counted. The schema and the output must outlive the channel.
  LocalChannel(const schemas::Schema& schema, Settings settings, EventOutput* output);

  wire::Sequencer& sequencer() { return sequencer_; }

  /// Takes events that are in order already.
  void select(wire::Sequence first, std::span<const Bytes> events);

  /// Writes out what is buffered. Returns the first failure that the output has had.
  Result<> flush();

  /// Whether the limit is reached or the output has failed, so that more input is pointless.
  [[nodiscard]] bool is_done() const { return selected_ == max_events_ || !written_; }
  [[nodiscard]] std::uint64_t selected() const { return selected_; }

  /// Tells the totals of what was lost or left out, if anything was.
  void tell_totals() const;

 private:
  void begin_session(const wire::SessionName& name, wire::Sequence first) override;
  void events(wire::Sequence first, std::span<const Bytes> events,
              wire::Sequencer::Origin origin) override;
  void gap(wire::Sequence first, std::uint64_t count) override;
  void end_session() override;

  void deliver(std::span<const schemas::Event> burst,
               std::span<const matcher::Match> matches) override;
  void withhold(matcher::TargetId target) override;

  void tell(std::string_view text);

  matcher::Selection selection_;
  matcher::Selector selector_;
  wire::Sequencer sequencer_;
  EventOutput* output_;
  Result<> written_;
  std::uint64_t max_events_;
  std::uint64_t max_notices_;
  std::optional<wire::SessionName> session_;
  std::uint64_t selected_ = 0;
  std::uint64_t malformed_ = 0;
  std::uint64_t withheld_ = 0;
  std::uint64_t notices_ = 0;
};

}  // namespace penstock::penctl
