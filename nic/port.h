#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/counter.h"
#include "base/endpoint.h"
#include "base/result.h"
#include "config/config.h"
#include "nic/mbuf.h"
#include "nic/pools.h"

namespace penstock::nic {

/// A received UDP datagram.
struct Datagram {
  /// The segment that holds all of `payload`. Other datagrams may lie in it too.
  rte_mbuf* buffer = nullptr;
  Bytes payload;
  Endpoint source;
  Endpoint destination;
};

/// What a port can send. Callers stay within it.
struct Capabilities {
  std::size_t max_payload = 0;    ///< UDP payload bytes in one packet
  unsigned max_segments = 1;      ///< mbufs in one packet; 1 means no chains
  Ipv4 address;                   ///< the port's own, which it may have taken from its interface
  unsigned prefix_length = 32;    ///< of its network
  std::size_t socket_buffer = 0;  ///< what the kernel grants each listener; 0 if it has no socket
};

/// Keeps an address open on a port, and its multicast group joined.
class Listener {
 public:
  virtual ~Listener() = default;

  /// The `destination` of its datagrams.
  [[nodiscard]] virtual Endpoint address() const = 0;
};

/// The way to one destination, prepared once so that sending looks nothing up.
class Route {
 public:
  virtual ~Route() = default;
};

/// One worker's end of a port. Takes no lock, does not allocate from the heap, and never blocks.
class Queue {
 public:
  virtual ~Queue() = default;

  /// The next burst of datagrams, valid until the next call. Also does the port's own chores,
  /// such as ARP and IGMP, so it must be called even by a worker that expects nothing.
  virtual std::span<const Datagram> receive(Instant now) = 0;

  /// Queues a UDP payload. Its first segment comes from `Pools::allocate`, with its headroom
  /// unused. A packet that cannot be sent is counted under the reason.
  virtual void send(Mbuf payload, const Route& route) = 0;

  /// The same, from the address that a datagram came to, and back to its source. That is of the
  /// current burst, or its buffer has been held since. The payload is one segment.
  virtual void reply(Mbuf payload, const Datagram& request) = 0;

  /// Hands queued packets to the device. Returns false if some must wait for a later call.
  virtual bool flush() = 0;

  /// Whether the link is down, or packets that the device refused wait here. More still find room.
  [[nodiscard]] virtual bool is_backed_up() const = 0;

  /// Readable when `receive` has something to do, or -1 if the port can only be polled.
  [[nodiscard]] virtual int wait_descriptor() const = 0;
};

/// A network attachment with a queue for each worker, whatever the device itself has.
///
/// `listen`, `route` and `readings` are for the updater's thread, and are safe while workers run.
/// That thread also destroys listeners and routes, before the port, and a route only once no
/// worker can pass it to `send` again. The port is destroyed once its workers have stopped, and
/// then sends what they left behind.
class Port {
 public:
  virtual ~Port() = default;

  [[nodiscard]] virtual Capabilities capabilities() const = 0;
  virtual Queue& queue(unsigned worker) = 0;

  /// Starts receiving what is sent to `address`: a group, the port's own address, or 0.0.0.0 for
  /// the latter. The datagrams reach `worker` alone, by steering or else through a ring, and their
  /// `destination` is `address` as given. Those that nobody listens for are counted and dropped.
  /// An address has one listener at a time. Port number 0 asks for a free one.
  virtual Result<std::unique_ptr<Listener>> listen(Endpoint address, unsigned worker) = 0;

  virtual Result<std::unique_ptr<Route>> route(Endpoint destination) = 0;
  /// One from a listener's unicast address, to which replies will come. It must not outlive that.
  virtual Result<std::unique_ptr<Route>> route_from(const Listener& source,
                                                    Endpoint destination) = 0;

  /// Looks at the link, which counts as up until then.
  /// For one thread, which need not be the updater's.
  virtual void check_link() = 0;

  /// Totals over all queues: what came in and went out, and each reason for a drop.
  [[nodiscard]] virtual Readings readings() const = 0;
};

}  // namespace penstock::nic
