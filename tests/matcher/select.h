#pragma once

#include <set>
#include <string>
#include <vector>

#include "matcher/burst_reader.h"
#include "matcher/selector.h"

namespace penstock::matcher {

struct Item {
  std::string filter;
  TargetId target = 0;
  RuleOptions options;
};

/// Runs events through a selection, and notes the position of each that a target gets.
class Collector final : private Selector::Sink {
 public:
  static constexpr std::size_t kWithheld = ~std::size_t{0};

  explicit Collector(const schemas::Schema& schema, Selection::Settings settings = {},
                     std::span<const schemas::BindingPtr> senders = {})
      : selection{schema, settings}, got(settings.targets), declared_{*schema.declared} {
    for (std::size_t shard = 0; shard < settings.shards; ++shard)
      selectors.push_back(std::make_unique<Selector>(selection, shard));
    for (const schemas::BindingPtr& sender : senders) selection.admit(sender);
    selection.commit_now();
  }

  /// Makes one change, which is in force on return.
  std::vector<Selection::Ticket> change(std::span<const Item> coming,
                                        std::span<const Selection::Ticket> going = {}) {
    std::vector<Selection::Request> requests;
    for (const auto& [filter, target, options] : coming) {
      requests.push_back({filter, options, target});
      if (!options.follow.empty() && followers_.insert(target).second) selection.open(target, true);
    }
    const auto tickets = selection.add(requests);
    for (const Selection::Ticket ticket : going) selection.remove(ticket);
    selection.commit_now();
    if (!tickets) throw std::invalid_argument{tickets.error().error.message};
    return *tickets;
  }

  Selection::Ticket subscribe(const Item& item) { return change({&item, 1}).front(); }
  void unsubscribe(Selection::Ticket ticket) { change({}, {&ticket, 1}); }

  /// Returns false for a bad event, which gets no position.
  bool add(std::string_view event, const schemas::Binding& binding) {
    if (!reader.add(bytes_of(event), binding)) return false;
    seen.push_back(reader.events().back());
    return true;
  }

  void run() {
    const Burst burst = reader.take();
    for (const auto& selector : selectors) selector->run(burst, *this);
  }

  /// The events are in the schema's own format.
  void play(std::span<const std::string> events, std::size_t burst = kBurst) {
    for (const std::string& event : events) {
      if (!add(event, declared_)) throw std::invalid_argument{"malformed event"};
      if (reader.events().size() == burst) run();
    }
    run();
  }

  void forget() {
    reader.forget();
    for (const auto& selector : selectors) selector->forget();
  }

  Selection selection;
  BurstReader reader{selection};
  std::vector<std::unique_ptr<Selector>> selectors;
  std::vector<schemas::Event> seen;  ///< with their lookups resolved
  std::vector<std::vector<std::size_t>> got;

 private:
  void deliver(std::span<const schemas::Event> burst, std::span<const Match> matches) override {
    for (const Match match : matches) {
      got[match.target].push_back(seen.size() - burst.size() + match.event);
    }
  }
  void withhold(TargetId target) override { got[target].push_back(kWithheld); }

  const schemas::Binding& declared_;
  std::set<TargetId> followers_;
};

}  // namespace penstock::matcher
