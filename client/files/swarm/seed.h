#pragma once

#include <list>
#include <set>

#include "client/files/disk/shelf.h"
#include "client/files/swarm/caster.h"
#include "client/files/swarm/dealer.h"
#include "client/files/swarm/uploads.h"
#include "client/peers/handler.h"

namespace penstock::client::files {

/// A sender's side of a file: it sorts the receivers into circles, answers them, and keeps count
/// of how they fare. It has no socket or clock.
class Seed final : public PeerHandler {
 public:
  struct Tally {
    std::size_t fetching = 0;
    std::size_t stored = 0;
    std::uint64_t mean_done = 0;  ///< of both kinds, in bytes
    /// Whether those who are fetching can finish without the sender.
    bool is_handed_over = false;
  };

  /// A receiver that has gone without the file, and has not come back.
  struct Lapse {
    std::string why;
    bool is_final = false;
  };

  /// Where multicast blocks go.
  class Megaphone {
   public:
    [[nodiscard]] virtual bool has_room() const = 0;
    virtual void send(const Cast& cast) = 0;

   protected:
    ~Megaphone() = default;
  };

  /// All that it refers to must outlast it. The megaphone may be null.
  Seed(const FileDescriptor& file, const Manifest& manifest, Post& post, Megaphone* megaphone,
       std::uint64_t seed);

  void meet(const Card& card) override;
  Result<> receive(PeerId peer, Bytes bytes) override;
  void part(PeerId peer, std::string_view failure) override;

  /// It will leave once the file is handed over, so it need not help with the end.
  void spare_itself() { is_sparing_ = true; }
  Result<> step(Instant now);

  [[nodiscard]] Tally tally() const;
  /// By who they are.
  [[nodiscard]] const std::map<std::string, Lapse>& lapses() const { return lapses_; }

 private:
  struct Receiver {
    Dealer* circle = nullptr;
    Ipv4 address;
    std::string who;  ///< empty until it has joined
    bool has_file = false;
    std::optional<std::string> quit;
  };

  Result<> multicast(Instant now);

  const Manifest& manifest_;
  Post& post_;
  Megaphone* megaphone_;
  Random random_;
  Shelf shelf_;
  Uploads uploads_{post_};
  Caster caster_{manifest_.content.pieces(), random_};
  std::vector<std::byte> block_;
  bool is_sparing_ = false;

  std::list<Dealer> circles_;
  std::map<PeerId, Receiver> receivers_;
  std::set<std::string> stored_;
  std::map<std::string, Lapse> lapses_;
};

}  // namespace penstock::client::files
