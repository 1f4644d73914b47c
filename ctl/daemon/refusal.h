#pragma once

#include <string>
#include <utility>

#include "base/result.h"

namespace penstock::ctl {

/// An error for a client of the API, which needs to know what sort it is.
struct Refusal {
  /// The values are HTTP's.
  enum class Kind : unsigned {
    kInvalid = 400,
    kUnauthorized = 401,
    kForbidden = 403,
    kNotFound = 404,
    kWrongMethod = 405,
    kTooLarge = 413,
    kTooMany = 429,
    kInternal = 500,
    kUnavailable = 503,  ///< the same request may succeed later
  };

  Refusal(Kind sort, std::string text) : kind{sort}, message{std::move(text)} {}

  // NOLINTNEXTLINE(google-explicit-constructor): lets TRY pass on a rule's error.
  Refusal(Error error) : Refusal{Kind::kInvalid, std::move(error.message)} {}

  Kind kind;
  std::string message;
};

template <typename T = void>
using Outcome = tl::expected<T, Refusal>;

inline tl::unexpected<Refusal> refuse(Refusal::Kind kind, std::string message) {
  return tl::unexpected<Refusal>{Refusal{kind, std::move(message)}};
}

inline tl::unexpected<Refusal> not_found(Error error) {
  return refuse(Refusal::Kind::kNotFound, std::move(error.message));
}

template <typename... Args>
tl::unexpected<Refusal> forbid(fmt::format_string<Args...> format, Args&&... args) {
  return refuse(Refusal::Kind::kForbidden, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace penstock::ctl
