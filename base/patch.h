#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace penstock {

/// A change to what a worker reads, prepared by another thread and made by the worker itself.
///
/// The preparing thread builds whatever is new out of the worker's sight, and lists here the few
/// words that will bring it into sight. The worker stores them between two bursts, so it sees the
/// change whole and at one place in its input. The next patch is prepared only after that.
class Patch {
 public:
  template <typename T>
  requires std::is_trivially_copyable_v<T>
  void write(T& place, const std::type_identity_t<T>& value) {
    Store& store = stores_.emplace_back(Store{.place = &place, .size = sizeof(T)});
    static_assert(sizeof(T) <= sizeof store.value);
    std::memcpy(store.value.data(), &value, sizeof(T));
  }

  /// Keeps what the change replaces for as long as the patch lasts.
  template <typename Owner>
  void retire(Owner owner) {
    retired_.push_back(std::make_shared<const Owner>(std::move(owner)));
  }

  void apply() const {
    for (const Store& store : stores_) std::memcpy(store.place, store.value.data(), store.size);
  }

  [[nodiscard]] std::size_t size() const { return stores_.size(); }

 private:
  struct Store {
    void* place = nullptr;
    std::size_t size = 0;
    std::array<std::byte, 16> value{};
  };

  std::vector<Store> stores_;
  std::vector<std::shared_ptr<const void>> retired_;
};

/// Owns an object that a worker reads, and that patches replace.
template <typename T>
class Published {
 public:
  explicit Published(std::unique_ptr<T> first = std::make_unique<T>())
      : latest_{std::move(first)}, live_{latest_.get()} {}

  /// For the worker.
  [[nodiscard]] T& live() const { return *live_; }

  // For the thread that prepares patches.
  [[nodiscard]] T& latest() const { return *latest_; }
  void replace(std::unique_ptr<T> next, Patch& patch) {
    patch.write(live_, next.get());
    patch.retire(std::exchange(latest_, std::move(next)));
  }

 private:
  std::unique_ptr<T> latest_;
  T* live_;
};

}  // namespace penstock
