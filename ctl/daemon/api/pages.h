#pragma once

#include "ctl/daemon/api/api.h"
#include "plant/coding/json.h"

/// The listings that can be too long for one answer. Each page has `next`: what to give as `after`
/// for the page that follows, or else null.
namespace penstock::ctl {

inline constexpr std::size_t kDefaultPage = 1'000;
inline constexpr std::size_t kMaxPage = 10'000;
/// A page ends early once its filters come to this much.
inline constexpr std::size_t kMaxPageBytes = std::size_t{8} << 20;

/// Or once it has looked at this many, since changes wait meanwhile.
inline constexpr std::size_t kMaxSearched = 100'000;

Result<std::size_t> limit_in(const Request& request);

Outcome<plant::Json> page_of_subscriptions(const Backend& backend, const Request& request);
Outcome<plant::Json> page_of_streams(const Backend& backend, const Request& request);

/// With the first page of streams and of subscriptions.
Outcome<plant::Json> get_stats(const Backend& backend, const Request& request);
Outcome<plant::Json> get_subscription(const Backend& backend, const Request& request);

}  // namespace penstock::ctl
