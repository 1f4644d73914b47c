#include "dataplane/stream/session_name.h"

#include <xxhash.h>

#include <string_view>

namespace penstock::dataplane {

std::uint64_t hash_of(Bytes bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::uint64_t hash_of(std::initializer_list<std::uint64_t> parts) {
  return hash_of(std::as_bytes(std::span{parts}));
}

std::uint64_t hash_of(const plant::Subscription& subscription) {
  const plant::StreamOptions& options = subscription.options;
  return hash_of({hash_of(bytes_of(subscription.name)), hash_of(bytes_of(subscription.filter)),
                  hash_of(bytes_of(options.follow)), options.include_status ? 1U : 0U,
                  options.on_gap == plant::OnGap::kSkip ? 0U : 1U});
}

}  // namespace penstock::dataplane
