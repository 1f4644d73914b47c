#include "ctl/daemon/api/pages.h"

#include <nlohmann/json.hpp>

#include "base/number.h"
#include "ctl/daemon/api/views.h"

namespace penstock::ctl {
namespace {

struct PageRequest {
  std::string after;
  std::size_t limit = kDefaultPage;
  std::string search;
  const Caller* caller = nullptr;
};

Result<PageRequest> page_in(const Request& request) {
  PageRequest page;
  if (const auto after = request.query.find("after"); after != request.query.end())
    page.after = after->second;
  if (const auto search = request.query.find("search"); search != request.query.end())
    page.search = search->second;
  TRY_ASSIGN(page.limit, limit_in(request));
  page.caller = &request.caller;
  return page;
}

bool is_visible(const plant::Subscription& subscription, const Caller& caller) {
  return caller.has(plant::Role::kView) || caller.may_change(subscription.owner);
}

struct Subscriptions {
  std::vector<plant::Subscription> items;
  Json next;

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all(items.size());
    std::ranges::transform(items, all.begin(), &plant::Subscription::name);
    return all;
  }
};

bool mentions(const plant::Subscription& each, std::string_view text) {
  const auto has_it = [&](std::string_view field) { return field.find(text) != field.npos; };
  return text.empty() || has_it(each.name) || has_it(each.channel) || has_it(each.filter) ||
         has_it(to_string(each.to));
}

/// A copy, so that the inventory is not held while they are written out.
Subscriptions copy_page(const Deployment& deployment, const PageRequest& page) {
  const Deployment::View view = deployment.view();
  const auto& all = view.inventory.subscriptions();
  Subscriptions copied;
  std::size_t bytes = 0;
  std::size_t looked_at = 0;
  for (auto each = all.upper_bound(page.after); each != all.end(); ++each) {
    if (is_lease(each->first)) continue;
    if (copied.items.size() == page.limit || bytes >= kMaxPageBytes ||
        looked_at++ == kMaxSearched) {
      copied.next = std::prev(each)->first;
      break;
    }
    if (!is_visible(each->second, *page.caller) || !mentions(each->second, page.search)) continue;
    bytes += copied.items.emplace_back(each->second).filter.size();
  }
  return copied;
}

Json show_all(const Subscriptions& page, const Backend& backend) {
  const plant::Report report =
      backend.deployment.glance({.max_streams = 0, .subscriptions = page.names()});
  const Faults faults = backend.deployment.view().faults;
  Json list = Json::array();
  auto running = report.subscriptions.begin();
  for (const plant::Subscription& each : page.items) {
    const bool is_running = running != report.subscriptions.end() && running->name == each.name;
    list.push_back(
        show_subscription(each, is_running ? &*running++ : nullptr, faults, backend.site));
  }
  return list;
}

/// The report has one stream more than the page, if there is one, which this takes out.
Json take_next_stream(plant::Report& report, std::size_t limit) {
  if (report.streams.size() <= limit) return nullptr;
  report.streams.resize(limit);
  return fmt::format("{}/{}", report.streams.back().channel, to_string(report.streams.back().to));
}

}  // namespace

Result<std::size_t> limit_in(const Request& request) {
  const auto found = request.query.find("limit");
  if (found == request.query.end()) return kDefaultPage;
  const std::string_view text = found->second;
  const std::size_t limit = number_in<std::size_t>(text).value_or(0);
  if (limit >= 1 && limit <= kMaxPage) return limit;
  return fail("limit is a number from 1 to {}, not '{}'", kMaxPage, text);
}

Outcome<Json> page_of_subscriptions(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const PageRequest wanted, page_in(request));
  const Subscriptions page = copy_page(backend.deployment, wanted);
  return Json{{"subscriptions", show_all(page, backend)}, {"next", page.next}};
}

Outcome<Json> get_subscription(const Backend& backend, const Request& request) {
  Subscriptions one;
  {
    const Deployment::View view = backend.deployment.view();
    const auto found = view.inventory.subscription(request.path.back());
    if (!request.caller.has(plant::Role::kView) &&
        !(found && is_visible(**found, request.caller))) {
      return refuse(Refusal::Kind::kNotFound,
                    fmt::format("you have no subscription '{}'", request.path.back()));
    }
    if (!found) return not_found(found.error());
    one.items.push_back(**found);
  }
  return show_all(one, backend).front();
}

Outcome<Json> page_of_streams(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const PageRequest wanted, page_in(request));
  const std::size_t slash = wanted.after.find('/');
  plant::Inquiry inquiry{.after_channel = wanted.after.substr(0, slash),
                         .max_streams = wanted.limit + 1};
  if (!wanted.after.empty()) {
    if (slash == std::string::npos)
      return fail("after is CHANNEL/ADDR:PORT, not '{}'", wanted.after);
    TRY_ASSIGN(inquiry.after_to, parse_endpoint(wanted.after.substr(slash + 1)));
  }
  return backend.deployment.report(inquiry).map([&](plant::Report report) {
    const Json next = take_next_stream(report, wanted.limit);
    return Json{{"streams", show_streams(report)}, {"next", next}};
  });
}

Outcome<Json> get_stats(const Backend& backend, const Request& request) {
  const Subscriptions first = copy_page(backend.deployment, {.caller = &request.caller});
  const plant::Inquiry inquiry{.max_streams = kDefaultPage + 1, .subscriptions = first.names()};
  return backend.deployment.report(inquiry).map([&](plant::Report report) {
    const Json next_stream = take_next_stream(report, kDefaultPage);
    Json stats = show_stats(report);
    stats["next"] = {{"streams", next_stream}, {"subscriptions", first.next}};
    return stats;
  });
}

}  // namespace penstock::ctl
