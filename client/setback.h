#pragma once

#include <utility>

#include "base/result.h"

namespace penstock::client {

/// An error, for a caller that may try again. `TRY` passes it on as a plain `Error`.
struct Setback : Error {
  // NOLINTNEXTLINE(google-explicit-constructor): so that `fail` and `TRY` give a refusal
  Setback(Error error, bool refusal = true) : Error{std::move(error)}, is_refusal{refusal} {}

  bool is_refusal;  ///< false if the appliance is down or busy, so the call may succeed later
};

template <typename T = void>
using Outcome = tl::expected<T, Setback>;

template <typename... Args>
[[nodiscard]] tl::unexpected<Setback> unavailable(fmt::format_string<Args...> format,
                                                  Args&&... args) {
  return tl::unexpected{Setback{{fmt::format(format, std::forward<Args>(args)...)}, false}};
}

/// The setback of a failed call, to be returned as it is.
template <typename T>
[[nodiscard]] tl::unexpected<Setback> setback_of(const Outcome<T>& failed) {
  return tl::unexpected{failed.error()};
}

}  // namespace penstock::client
