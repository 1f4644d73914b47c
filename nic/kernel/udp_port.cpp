#include "nic/kernel/udp_port.h"

#include <sys/epoll.h>

#include <map>

#include "base/udp_socket.h"
#include "nic/carrier.h"
#include "nic/kernel/interface.h"
#include "nic/kernel/sockets.h"
#include "nic/kernel/udp_receiver.h"
#include "nic/kernel/udp_sender.h"
#include "nic/listening.h"
#include "nic/readers.h"

namespace penstock::nic {
namespace {

class UdpQueue final : public Queue {
 public:
  struct Parts {
    unsigned worker;
    Readers& readers;
    FileDescriptor epoll;
    rte_mempool* pool;
    FileDescriptor socket;
    std::size_t max_payload;
  };

  explicit UdpQueue(Parts parts)
      : worker_{parts.worker},
        readers_{parts.readers},
        receiver_{std::move(parts.epoll), parts.pool, tally_},
        sender_{std::move(parts.socket), parts.max_payload, tally_} {}

  std::span<const Datagram> receive(Instant /*now*/) override {
    const Readers::Section section{readers_, worker_};
    return receiver_.receive();
  }

  void send(Mbuf payload, const Route& route) override {
    sender_.send(std::move(payload), static_cast<const UdpRoute&>(route));
  }

  void reply(Mbuf payload, const Datagram& request) override {
    if (!can_be_answered(request.source)) {
      tally_.add(Count::kOffered);
      return tally_.add(Count::kUnreachable);
    }
    UdpRoute back;
    back.destination = request.source;
    back.own_socket = receiver_.socket_at(request.destination);
    sender_.send(std::move(payload), back);
  }

  bool flush() override { return sender_.flush(); }
  [[nodiscard]] bool is_backed_up() const override { return sender_.is_backed_up(); }
  [[nodiscard]] int wait_descriptor() const override { return receiver_.wait_descriptor(); }

  UdpReceiver& receiver() { return receiver_; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  Tally tally_;
  unsigned worker_;
  Readers& readers_;
  UdpReceiver receiver_;
  UdpSender sender_;
};

class UdpPort final : public Port {
 public:
  UdpPort(Attachment attachment, unsigned mtu, unsigned workers)
      : attachment_{attachment}, max_payload_{mtu - kIpAndUdpHeaders}, readers_{workers} {}

  Result<> add_queue(rte_mempool* pool) {
    FileDescriptor epoll{epoll_create1(EPOLL_CLOEXEC)};
    if (!epoll) return fail("cannot create an epoll descriptor: {}", errno_text());
    TRY_ASSIGN(FileDescriptor socket, open_sending_socket(attachment_));
    const unsigned worker = queues_.size();
    queues_.push_back(std::make_unique<UdpQueue>(UdpQueue::Parts{
        worker, readers_, std::move(epoll), pool, std::move(socket), max_payload_}));
    return {};
  }

  [[nodiscard]] Capabilities capabilities() const override {
    return {max_payload_, UdpSender::kMaxSegments, attachment_.address, attachment_.prefix_length,
            socket_buffer_};
  }

  Queue& queue(unsigned worker) override { return *queues_[worker]; }

  Result<std::unique_ptr<Listener>> listen(Endpoint address, unsigned worker) override {
    Endpoint bound = on_the_wire(address, attachment_.address);
    TRY(admit_listener(bound, sockets_));
    TRY_ASSIGN(FileDescriptor socket, open_listening_socket(bound, attachment_));
    address.port = bound.port = bound_endpoint(socket).port;
    ListeningSocket& listening =
        sockets_[bound] = {std::make_shared<const FileDescriptor>(std::move(socket)), address};
    auto listener = std::make_unique<ClosingListener>(address, [=, this] { close(bound, worker); });
    TRY(queues_[worker]->receiver().watch(listening));
    return listener;
  }

  Result<std::unique_ptr<Route>> route(Endpoint destination) override {
    auto route = std::make_unique<UdpRoute>();
    route->destination = destination;
    if (!destination.address.is_multicast() && !destination.address.is_loopback()) {
      TRY_ASSIGN(route->own_socket, socket_for(destination.address));
    }
    return route;
  }

  Result<std::unique_ptr<Route>> route_from(const Listener& source, Endpoint destination) override {
    if (attachment_.address.is_loopback() && !destination.address.is_loopback()) {
      return fail("a port on loopback gets no reply from {}; give it an interface or an address",
                  to_string(destination));
    }
    auto route = std::make_unique<UdpRoute>();
    route->destination = destination;
    route->own_socket = sockets_.at(on_the_wire(source.address(), attachment_.address)).socket;
    return route;
  }

  void check_link() override {
    if (attachment_.interface != 0) carrier_.note({has_carrier(attachment_.interface)});
  }

  [[nodiscard]] Readings readings() const override {
    Readings totals;
    for (const auto& queue : queues_) queue->tally().add_to(totals);
    std::uint64_t missed = missed_by_closed_;
    for (const auto& [address, listening] : sockets_) missed += kernel_drops(*listening.socket);
    totals.push_back({"rx_missed", missed});
    carrier_.add_to(totals);
    return totals;
  }

 private:
  void close(Endpoint bound, unsigned worker) {
    const ListeningSocket& listening = sockets_.at(bound);
    queues_[worker]->receiver().forget(listening);
    readers_.wait();
    missed_by_closed_ += kernel_drops(*listening.socket);
    sockets_.erase(bound);
  }

  Result<std::shared_ptr<const FileDescriptor>> socket_for(Ipv4 host) {
    std::erase_if(host_sockets_, [](const auto& entry) { return entry.second.expired(); });
    if (auto open = host_sockets_[host].lock()) return open;
    // Nothing from a loopback address can leave the machine, so there the kernel picks the source.
    const Attachment from = attachment_.address.is_loopback() ? Attachment{} : attachment_;
    TRY_ASSIGN(FileDescriptor socket, open_sending_socket(from));
    auto shared = std::make_shared<const FileDescriptor>(std::move(socket));
    host_sockets_[host] = shared;
    return shared;
  }

  Attachment attachment_;
  std::size_t max_payload_;
  std::size_t socket_buffer_ = granted_receive_buffer();
  Carrier carrier_;
  Readers readers_;
  std::vector<std::unique_ptr<UdpQueue>> queues_;
  std::map<Endpoint, ListeningSocket> sockets_;
  std::map<Ipv4, std::weak_ptr<const FileDescriptor>> host_sockets_;
  std::uint64_t missed_by_closed_ = 0;
};

Result<Attachment> attach(const config::Port& settings) {
  Attachment attachment{.address = settings.address,
                        .prefix_length = settings.prefix_length,
                        .multicast_ttl = settings.multicast_ttl};
  if (settings.interface.empty()) return attachment;
  TRY_ASSIGN(const Interface found, find_interface(settings.interface, settings.mtu));
  attachment.interface = found.index;
  if (!settings.address.is_any()) return attachment;
  if (!found.address) return fail("interface '{}' has no IPv4 address", settings.interface);
  attachment.address = *found.address;
  attachment.prefix_length = found.prefix_length;
  return attachment;
}

}  // namespace

Result<std::unique_ptr<Port>> open_udp_port(const config::Port& settings, unsigned workers,
                                            rte_mempool* pool) {
  TRY_ASSIGN(const Attachment attachment, attach(settings));
  auto port = std::make_unique<UdpPort>(attachment, settings.mtu, workers);
  for (unsigned worker = 0; worker < workers; ++worker) TRY(port->add_queue(pool));
  return port;
}

}  // namespace penstock::nic
