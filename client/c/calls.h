#pragma once

#include <penstock.h>

#include <algorithm>
#include <exception>
#include <string>

#include "client/appliance.h"
#include "client/description.h"

/// What every function of the C API does with its arguments and errors.
namespace penstock::client {

inline thread_local std::string latest_error;

inline penstock_status report(const Setback& setback) {
  latest_error = setback.message;
  return setback.is_refusal ? PENSTOCK_FAILED : PENSTOCK_UNAVAILABLE;
}

/// No exception may reach a C caller.
template <typename Call>
penstock_status guarded(Call call) noexcept {
  try {
    const Outcome<> outcome = call();
    return outcome ? PENSTOCK_OK : report(outcome.error());
  } catch (const std::exception& error) {
    return report(Error{error.what()});
  }
}

/// For a call that returns whether its wait has brought anything.
template <typename Call>
penstock_status waited(Call call) {
  bool has_come = false;
  const penstock_status status = guarded([&]() -> Outcome<> {
    const Outcome<bool> outcome = call();
    if (!outcome) return setback_of(outcome);
    has_come = *outcome;
    return {};
  });
  return status == PENSTOCK_OK && !has_come ? PENSTOCK_NOTHING : status;
}

[[gnu::cold]] inline Failure null_pointer(const char* what) {
  return fail("the {} is a null pointer", what);
}

[[gnu::always_inline]] inline Result<> require(const void* pointer, const char* what) {
  if (pointer == nullptr) return null_pointer(what);
  return {};
}

inline std::string text_or_none(const char* text) { return text != nullptr ? text : ""; }

/// The caller's struct may be of an older release or a newer one.
template <typename T>
Result<T> copy_of(const T* given, const char* name) {
  constexpr std::size_t kMaxStructSize = 4096;
  T known{};
  if (given == nullptr) return known;
  if (given->struct_size < sizeof given->struct_size || given->struct_size > kMaxStructSize) {
    return fail("set struct_size to sizeof({})", name);
  }
  const Bytes bytes{reinterpret_cast<const std::byte*>(given), given->struct_size};
  const std::size_t shared = std::min(bytes.size(), sizeof known);
  if (text_of(bytes).find_first_not_of('\0', shared) != std::string_view::npos) {
    return fail("the {} sets a member that libpenstock {} lacks", name, PENSTOCK_VERSION);
  }
  std::memcpy(&known, given, shared);
  return known;
}

/// Without overflow: anything past the limit stays past it.
inline Duration to_duration(std::int64_t milliseconds) {
  constexpr std::int64_t kPastLimit = kMaxDuration / std::chrono::milliseconds{1} + 1;
  return std::chrono::milliseconds{std::clamp(milliseconds, -kPastLimit, kPastLimit)};
}

inline Duration to_wait(std::int64_t milliseconds) {
  return milliseconds < 0 ? kMaxDuration : to_duration(milliseconds);
}

inline Result<> check_flags(std::uint64_t flags, std::uint64_t known) {
  if ((flags & ~known) == 0) return {};
  return fail("libpenstock {} lacks the flags {:#x}", PENSTOCK_VERSION, flags & ~known);
}

inline Result<Appliance> appliance_of(const penstock_appliance* given) {
  TRY_ASSIGN(const penstock_appliance where, copy_of(given, "penstock_appliance"));
  Appliance::Settings settings{text_or_none(where.address), text_or_none(where.token)};
  if (where.timeout_ms != 0) settings.timeout = to_duration(where.timeout_ms);
  return Appliance{std::move(settings)};
}

inline Result<ndr::FormatPtr> format_at(const penstock_type* type) {
  TRY(require(type, "type"));
  return format_of(*type);
}

/// Sets the handle to null unless `open` succeeds.
template <typename Handle, typename Open>
penstock_status open_into(Handle** handle, Open open) {
  return guarded([&]() -> Outcome<> {
    TRY(require(handle, "place for the handle"));
    *handle = nullptr;
    auto core = open();
    if (!core) return setback_of(core);
    *handle = new Handle{std::move(*core)};
    return {};
  });
}

}  // namespace penstock::client
