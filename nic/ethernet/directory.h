#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/endpoint.h"
#include "nic/ip/arp.h"
#include "nic/readers.h"

namespace penstock::nic {

/// A host that we send to directly. The first worker finds its Ethernet address, and all read it.
class Neighbour {
 public:
  explicit Neighbour(Ipv4 address) : address_{address} {}

  [[nodiscard]] Ipv4 address() const { return address_; }

  // Relaxed throughout: the one word is all that is shared.
  [[nodiscard]] std::optional<Mac> mac() const {
    const std::uint64_t state = state_.load(std::memory_order_relaxed);
    return state < kSought ? std::optional{Mac{state}} : std::nullopt;
  }
  /// True until the first answer, or until we first give up.
  [[nodiscard]] bool is_sought() const { return state_.load(std::memory_order_relaxed) == kSought; }
  void found_at(Mac mac) { state_.store(mac.value, std::memory_order_relaxed); }
  void give_up() { state_.store(kUnreachable, std::memory_order_relaxed); }

  /// For the first worker alone.
  ArpTimer& timer() { return timer_; }

 private:
  static constexpr std::uint64_t kSought = kBroadcastMac.value + 1;
  static constexpr std::uint64_t kUnreachable = kSought + 1;

  Ipv4 address_;
  std::atomic<std::uint64_t> state_{kSought};
  ArpTimer timer_;
};

/// Whom a port listens for and talks to. Each list is sorted, and none changes once published.
struct Directory {
  struct Listening {
    std::uint64_t key = 0;  ///< of the address that packets carry
    Endpoint address;       ///< as the listener gave it
    unsigned worker = 0;
  };

  std::vector<Listening> listeners;
  std::vector<Ipv4> groups;
  std::vector<Neighbour*> neighbours;

  [[nodiscard]] const Listening* listener_of(Endpoint destination) const {
    const auto found = std::ranges::lower_bound(listeners, destination.key(), {}, &Listening::key);
    return found != listeners.end() && found->key == destination.key() ? &*found : nullptr;
  }

  [[nodiscard]] Neighbour* neighbour_at(Ipv4 address) const {
    const auto found = std::ranges::lower_bound(neighbours, address, {}, &Neighbour::address);
    return found != neighbours.end() && (*found)->address() == address ? *found : nullptr;
  }
};

/// The directory in force. Workers read it without a lock while the updater replaces it.
class SharedDirectory {
 public:
  /// Keeps one edition alive for a worker.
  class View {
   public:
    // Acquire: a worker that sees the edition must also see its lists.
    View(SharedDirectory& shared, unsigned worker)
        : section_{shared.readers_, worker},
          directory_{shared.current_.load(std::memory_order_acquire)} {}

    const Directory& operator*() const { return *directory_; }
    const Directory* operator->() const { return directory_; }

   private:
    Readers::Section section_;
    const Directory* directory_;
  };

  explicit SharedDirectory(unsigned workers) : readers_{workers} {}

  /// Rises with each change, and is cheaper to watch than a view. A view taken afterwards is at
  /// least as new.
  [[nodiscard]] std::uint64_t edition() const { return edition_.load(std::memory_order_acquire); }

  /// Returns once no worker has the last one.
  void publish(Directory next) {
    const auto retired = std::exchange(owned_, std::make_unique<Directory>(std::move(next)));
    current_.store(owned_.get(), std::memory_order_release);
    edition_.fetch_add(1, std::memory_order_release);
    readers_.wait();
  }

 private:
  Readers readers_;
  std::unique_ptr<Directory> owned_ = std::make_unique<Directory>();
  std::atomic<const Directory*> current_{owned_.get()};
  std::atomic<std::uint64_t> edition_{0};
};

}  // namespace penstock::nic
