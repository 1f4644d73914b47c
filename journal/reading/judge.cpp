#include "journal/reading/judge.h"

#include <algorithm>

#include "matcher/language/parser.h"

namespace penstock::journal {

using matcher::Match;

std::vector<Judge::Term> Judge::terms_of(std::vector<Version> versions) {
  std::vector<Term> terms;
  terms.reserve(versions.size());
  for (Version& version : versions) terms.push_back({std::move(version)});
  return terms;
}

Judge::Judge(Formats& formats, Picture::Limits limits, std::size_t targets)
    : formats_{formats},
      selection_{formats.schema(),
                 {.targets = targets + 1, .keys = limits.keys, .orders = limits.orders}},
      reader_{selection_},
      selector_{selection_},
      nobody_{static_cast<matcher::TargetId>(targets)} {}

Result<> Judge::set_terms(std::vector<Term> terms, Purpose purpose) {
  terms_ = std::move(terms);
  changes_.clear();
  next_change_ = 0;
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const auto& [version, target] = terms_[i];
    changes_.insert(changes_.end(), {{version.judges_from(), i}, {version.until, i}});
    TRY_ASSIGN(const matcher::Filter filter, matcher::parse(formats_.schema(), version.filter));
    if (!filter.recalls.empty() && remembered_.insert(version.id).second &&
        purpose == Purpose::kEvents) {
      const auto added =
          selection_.add(std::array{matcher::Selection::Request{version.filter, {}, nobody_}});
      if (!added) return Failure{added.error().error};
    }
    follows_ = follows_ || !version.follow.empty();
    if (opened_.insert(target).second) selection_.open(target, !version.follow.empty());
  }
  selection_.commit_now();
  std::ranges::stable_sort(changes_, {}, &Change::position);
  return {};
}

Result<Position> Judge::move_to(Position position) {
  std::map<std::uint64_t, matcher::Selection::Request> coming;
  bool has_changed = selection_.wants_commit();
  bool has_removed = false;
  for (; next_change_ < changes_.size() && changes_[next_change_].position <= position;
       ++next_change_) {
    const auto& [version, target] = terms_[changes_[next_change_].term];
    const bool is_wanted = version.judges_from() <= position && position < version.until;
    if (is_wanted == in_force_.contains(version.id)) continue;
    has_changed = true;
    if (is_wanted) {
      coming[version.id] = {version.filter, {version.follow, version.include_status}, target};
    } else {
      selection_.remove(in_force_.extract(version.id).mapped());
      has_removed = true;
    }
  }
  if (!coming.empty()) {
    if (has_removed) selection_.commit_now();  // only that frees their room
    std::vector<matcher::Selection::Request> requests;
    requests.reserve(coming.size());
    for (const auto& [id, request] : coming) requests.push_back(request);
    const auto tickets = selection_.add(requests);
    if (!tickets) return Failure{tickets.error().error};
    for (auto ticket = tickets->begin(); const auto& [id, request] : coming)
      in_force_[id] = *ticket++;
  }
  if (has_changed) selection_.commit_now();
  return next_change_ < changes_.size() ? changes_[next_change_].position : kNoEnd;
}

std::span<const Match> Judge::match(std::span<const schemas::Event> events) {
  for (; admitted_ < formats_.senders().size(); ++admitted_) {
    selection_.admit(formats_.senders()[admitted_]);
    selection_.commit_now();
  }
  matches_.clear();
  selector_.run(reader_.remember(events), *this);
  return matches_;
}

void Judge::deliver(std::span<const schemas::Event> /*burst*/, std::span<const Match> matches) {
  std::ranges::copy_if(matches, std::back_inserter(matches_),
                       [&](Match each) { return each.target != nobody_; });
}

void Judge::begin_session() {
  reader_.forget();
  selector_.forget();
}

/// Neighbours in a picture were not neighbours in the channel, so each is judged with no past.
Result<std::vector<Match>> Judge::match_items(std::span<const Picture::Item> items) {
  std::vector<Match> found;
  std::vector<schemas::Event> burst;
  for (std::size_t first = 0; first < items.size(); first += burst.size()) {
    TRY_ASSIGN(const Position end, move_to(items[first].position));
    burst.clear();
    const std::size_t most = std::min(items.size() - first, looks_back() ? 1 : matcher::kBurst);
    for (const Picture::Item& item : items.subspan(first, most)) {
      if (item.position < end) burst.push_back(item.event);
    }
    for (const auto [event, target] : match(burst)) {
      found.push_back({static_cast<std::uint32_t>(first + event), target});
    }
    begin_session();
  }
  for (const auto& [id, ticket] : std::exchange(in_force_, {})) selection_.remove(ticket);
  selection_.commit_now();
  next_change_ = 0;
  return found;
}

void Judge::adopt(std::span<const Picture::Item> items, std::span<const Match> matches) {
  for (const auto [place, target] : matches) {
    const Picture::Item& item = items[place];
    if (item.is_order && follows_ && !selector_.adopt(target, item.id, item.quantity)) ++withheld_;
  }
  if (looks_back()) remind_of_orders(reader_, items);
}

bool needs_past_to_follow(const schemas::Schema& schema, const Version& version) {
  if (version.follow.empty()) return false;
  const Result<matcher::Filter> filter = matcher::parse(schema, version.filter);
  return !filter || std::ranges::any_of(filter->recalls, [](const matcher::Recall& each) {
    return each.kind != matcher::Recall::Kind::kOrder;
  });
}

void remind_of_orders(matcher::BurstReader& reader, std::span<const Picture::Item> items) {
  for (const Picture::Item& item : items) {
    schemas::Event add = item.event;
    add.bytes = item.current;
    if (item.is_order) reader.remember({&add, 1});
  }
  reader.forget_keys();
}

}  // namespace penstock::journal
