#pragma once

#include <cstdint>
#include <vector>

#include "ctl/penctl/feed/consumer.h"
#include "ctl/penctl/feed/event_output.h"
#include "ctl/penctl/feed/local/local_transform.h"
#include "matcher/burst_reader.h"
#include "matcher/selector.h"

namespace penstock::penctl {

/// A channel inside penctl: the workers' own matcher, ending in counts and an output.
class LocalChannel final : public Consumer, private matcher::Selector::Sink {
 public:
  struct Ending {
    std::size_t targets = 1;
    std::uint64_t max_events = 0;
    EventOutput* output = nullptr;  ///< gets once each event that any target does; may be null
    LocalTransform* transform = nullptr;  ///< comes between the two; may be null
  };

  /// The schema, the selection and the output must outlive the channel.
  LocalChannel(const schemas::Schema& schema, matcher::Selection& selection, Settings settings,
               Ending ending);

  void take(wire::Sequence first, std::span<const Bytes> events) override;
  Result<> flush() override;
  [[nodiscard]] bool is_done() const override { return selected_ == max_events_ || !written_; }

  [[nodiscard]] std::uint64_t selected() const { return selected_; }
  [[nodiscard]] std::uint64_t selected_for(matcher::TargetId target) const {
    return counts_[target];
  }

 private:
  static constexpr std::size_t kNoEvent = SIZE_MAX;

  void finish_burst();
  void select(const schemas::Event& event);
  void session_began(const wire::SessionName& name, wire::Sequence first) override;
  void deliver(std::span<const schemas::Event> burst,
               std::span<const matcher::Match> matches) override;
  void withhold(matcher::TargetId target) override;

  matcher::Selection& selection_;
  matcher::BurstReader reader_;
  matcher::Selector selector_;
  const schemas::Binding& declared_;
  EventOutput* output_;
  LocalTransform* transform_;
  Result<> written_;
  std::uint64_t max_events_;
  std::uint64_t selected_ = 0;
  std::size_t latest_selected_ = kNoEvent;  ///< a position in the burst
  std::vector<std::uint64_t> counts_;
};

}  // namespace penstock::penctl
