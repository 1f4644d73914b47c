// libpenstock with types, owners and exceptions. C++17 or later. penstock.h has the contracts.
#pragma once

#include <penstock.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <penstock/describe.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace penstock {

class Exception : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The appliance is down or timed out. The call may succeed later.
class Unavailable : public Exception {
 public:
  using Exception::Exception;
};

/// How to reach an appliance. What is left out has the default of `penstock_appliance`.
struct Appliance {
  std::string address{};
  std::string token{};
  std::chrono::milliseconds timeout{};
};

struct Subscription {
  std::string channel{};
  std::string filter{};
  std::string follow{};
  bool include_status = false;
  std::string from{};
  bool snapshot = false;
  std::string durable{};
  std::string queue{};
  std::string member{};
};

struct PublishOptions {
  bool durable = false;  ///< an event counts as acknowledged only once it is on the journal's disk
};

/// An event, or a notice about the stream. What it points to lasts until the next one is taken.
template <typename T>
struct Delivery {
  penstock_delivery_kind kind = PENSTOCK_EVENT;
  std::uint64_t number = 0;
  std::uint64_t lost = 0;
  const T* event = nullptr;  ///< null in a notice
  std::string_view type_name;
  std::string_view message;
  const penstock_view* view = nullptr;
  std::uint32_t tries = 1;
  std::uint32_t source = 0;
  std::uint64_t receipt = 0;
};

inline constexpr std::chrono::milliseconds kForever{-1};

namespace detail {

inline penstock_status checked(penstock_status status) {
  if (status == PENSTOCK_UNAVAILABLE) throw Unavailable{penstock_error()};
  if (status < 0) throw Exception{penstock_error()};
  return status;
}

inline penstock_appliance to_c(const Appliance& appliance) {
  return {sizeof(penstock_appliance), appliance.address.c_str(), appliance.token.c_str(),
          appliance.timeout.count()};
}

inline penstock_subscription to_c(const Subscription& wanted) {
  return {sizeof(penstock_subscription),
          wanted.channel.c_str(),
          wanted.filter.c_str(),
          wanted.follow.c_str(),
          (wanted.include_status ? PENSTOCK_INCLUDE_STATUS : 0) |
              (wanted.snapshot ? PENSTOCK_SNAPSHOT : 0),
          wanted.from.c_str(),
          wanted.durable.c_str(),
          wanted.queue.c_str(),
          wanted.member.c_str()};
}

template <typename T>
std::optional<Delivery<T>> poll(penstock_subscriber* subscriber, std::chrono::milliseconds wait) {
  const penstock_delivery* next = nullptr;
  if (checked(penstock_poll(subscriber, wait.count(), &next)) != PENSTOCK_OK) return std::nullopt;
  return Delivery<T>{next->kind,      next->number,  next->lost, static_cast<const T*>(next->event),
                     next->type_name, next->message, next->view, next->tries,
                     next->source,    next->receipt};
}

struct Close {
  void operator()(penstock_publisher* publisher) const { penstock_publisher_close(publisher); }
  void operator()(penstock_subscriber* subscriber) const { penstock_subscriber_close(subscriber); }
};

}  // namespace detail

/// Publishes structs that `penctl schema gen` or `PENSTOCK_DESCRIBE` has described.
template <typename T>
class Publisher {
 public:
  explicit Publisher(const std::string& channel, const Appliance& appliance = {},
                     const PublishOptions& options = {}) {
    const penstock_appliance where = detail::to_c(appliance);
    penstock_publisher* opened = nullptr;
    const auto open = options.durable ? penstock_publisher_open_durable : penstock_publisher_open;
    detail::checked(open(&where, channel.c_str(), &type_of<T>(), &opened));
    handle_.reset(opened);
  }

  void publish(const T& event) { detail::checked(penstock_publish(handle_.get(), &event)); }

  /// The destructor flushes too, but cannot report a failure.
  void flush() { detail::checked(penstock_flush(handle_.get())); }

 private:
  std::unique_ptr<penstock_publisher, detail::Close> handle_;
};

template <typename T>
class Subscriber {
  static_assert(alignof(T) <= 8, "events are delivered at multiples of 8");

 public:
  explicit Subscriber(const Subscription& subscription, const Appliance& appliance = {}) {
    const penstock_appliance where = detail::to_c(appliance);
    const penstock_subscription what = detail::to_c(subscription);
    penstock_subscriber* opened = nullptr;
    detail::checked(penstock_subscribe(&where, &what, &type_of<T>(), &opened));
    handle_.reset(opened);
  }

  static Subscriber join(const std::string& to, const std::string& local_address = {}) {
    penstock_subscriber* opened = nullptr;
    detail::checked(penstock_join(to.c_str(), local_address.c_str(), &type_of<T>(), &opened));
    Subscriber joined;
    joined.handle_.reset(opened);
    return joined;
  }

  /// Nothing if none came in `wait`, or a signal did.
  std::optional<Delivery<T>> poll(std::chrono::milliseconds wait = {}) {
    return detail::poll<T>(handle_.get(), wait);
  }

  /// For a queue or a durable subscription.
  void ack(const Delivery<T>& delivery) {
    detail::checked(penstock_ack(handle_.get(), delivery.receipt));
  }

  /// Calls `on_event(const T&)` and `on_notice(const Delivery<T>&)` on this thread, until one of
  /// them returns false. Either may return nothing.
  template <typename OnEvent, typename OnNotice>
  void run(OnEvent&& on_event, OnNotice&& on_notice) {
    for (bool more = true; more;) {
      if (const std::optional<Delivery<T>> next = poll(kForever)) {
        more = next->event != nullptr ? call(on_event, *next->event) : call(on_notice, *next);
      }
    }
  }

  [[nodiscard]] int descriptor() const { return penstock_descriptor(handle_.get()); }

  /// False while the subscription cannot be renewed. Then `penstock_error()` says why.
  [[nodiscard]] bool is_standing() const { return penstock_standing(handle_.get()) == PENSTOCK_OK; }

 private:
  Subscriber() = default;

  template <typename Callback, typename Argument>
  static bool call(Callback& callback, const Argument& argument) {
    if constexpr (std::is_void_v<decltype(callback(argument))>) {
      callback(argument);
      return true;
    } else {
      return callback(argument);
    }
  }

  std::unique_ptr<penstock_subscriber, detail::Close> handle_;
};

/// Takes several channels, one for each of the types, in causal order.
template <typename... T>
class CausalSubscriber {
  static_assert(((alignof(T) <= 8) && ...), "events are delivered at multiples of 8");

 public:
  static constexpr std::size_t kChannels = sizeof...(T);

  explicit CausalSubscriber(const std::array<Subscription, kChannels>& subscriptions,
                            const Appliance& appliance = {}) {
    const penstock_appliance where = detail::to_c(appliance);
    std::array<penstock_subscription, kChannels> each{};
    std::array<const penstock_subscription*, kChannels> what{};
    for (std::size_t i = 0; i < kChannels; ++i)
      what[i] = &(each[i] = detail::to_c(subscriptions[i]));
    const std::array<const penstock_type*, kChannels> types{&type_of<T>()...};
    penstock_subscriber* opened = nullptr;
    detail::checked(
        penstock_subscribe_causal(&where, kChannels, what.data(), types.data(), &opened));
    handle_.reset(opened);
  }

  /// As `Subscriber`'s. The delivery's `source` says which channel it is from.
  std::optional<Delivery<void>> poll(std::chrono::milliseconds wait = {}) {
    return detail::poll<void>(handle_.get(), wait);
  }

  /// Null unless the delivery is an event of that channel.
  template <std::size_t kSource>
  static auto event_of(const Delivery<void>& delivery) {
    using Event = std::tuple_element_t<kSource, std::tuple<T...>>;
    return delivery.source == kSource ? static_cast<const Event*>(delivery.event) : nullptr;
  }

  [[nodiscard]] int descriptor() const { return penstock_descriptor(handle_.get()); }

 private:
  std::unique_ptr<penstock_subscriber, detail::Close> handle_;
};

}  // namespace penstock
