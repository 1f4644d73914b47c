#pragma once

#include <stdexcept>
#include <type_traits>

#include "base/result.h"

namespace penstock {

/// The value of a result that should not fail. If it does, the test ends with its message.
template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error{result.error().message};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace penstock
