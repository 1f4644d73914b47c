#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "bench/quotes.h"
#include "matcher/burst_reader.h"
#include "matcher/selector.h"
#include "schemas/catalog.h"
#include "tests/support/must.h"

namespace penstock::bench {

/// A worker's matcher alone, with filters that are dealt to `kStreams` streams. It checks each
/// event, counts each filter's matches, and gives an event to a stream once.
class Indexed final : private matcher::Selector::Sink {
 public:
  /// The struct is called `Event`.
  Indexed(std::string_view idl, std::span<const std::string> filters)
      : schema_{must(schemas::open_schema("Event", idl))},
        selection_{*schema_, {.targets = kStreams}} {
    std::vector<matcher::Selection::Request> requests;
    for (const std::string& filter : filters) {
      requests.push_back({filter, {}, static_cast<matcher::TargetId>(requests.size() % kStreams)});
    }
    tickets_ = selection_.add(requests).value();
    for (selection_.commit_now(); selection_.is_working_in_background(); selection_.commit_now()) {
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
  }

  /// Takes at most a burst, and returns the deliveries so far.
  std::uint64_t match(std::span<const Bytes> events) {
    if (reader_.add(events, *schema_->declared) != events.size())
      throw std::invalid_argument{"a bad event"};
    selector_.run(reader_.take(), *this);
    return deliveries_;
  }

  /// Of each filter, so far.
  [[nodiscard]] std::vector<std::uint64_t> matches() const {
    std::vector<std::uint64_t> counts;
    counts.reserve(tickets_.size());
    for (const matcher::Selection::Ticket ticket : tickets_)
      counts.push_back(selection_.matches(ticket));
    return counts;
  }

 private:
  void deliver(std::span<const schemas::Event> /*burst*/,
               std::span<const matcher::Match> matches) override {
    deliveries_ += matches.size();
  }
  void withhold(matcher::TargetId /*target*/) override {}

  schemas::SchemaPtr schema_;
  matcher::Selection selection_;
  matcher::BurstReader reader_{selection_};
  matcher::Selector selector_{selection_};
  std::vector<matcher::Selection::Ticket> tickets_;
  std::uint64_t deliveries_ = 0;
};

template <typename Event>
std::vector<Bytes> bytes_of_each(const std::vector<Event>& events) {
  std::vector<Bytes> all;
  all.reserve(events.size());
  for (const Event& event : events) all.push_back(std::as_bytes(std::span{&event, 1}));
  return all;
}

}  // namespace penstock::bench
