#pragma once

#include "client/files/net/multicast.h"
#include "client/files/swarm/download.h"

namespace penstock::client::files {

/// A download on its sockets, from the offer until it has taken leave of its peers.
class Transfer {
 public:
  /// What a receiver's transfers share.
  struct Home {
    Folder folder;
    UploadCap cap;
    Ipv4 address;
    std::string who;
    std::string subscription;
  };

  /// It greets the offer's sender, and those peers. The lineage is for its memo.
  static Result<std::unique_ptr<Transfer>> open(Home& home, Offer offer,
                                                std::span<const Card> peers,
                                                std::vector<PeerId> lineage);

  /// Takes another sender of the same file.
  void add_sender(const Offer& offer);
  [[nodiscard]] Links::Standing standing_of(PeerId peer) const {
    return post_->links().standing_of(peer);
  }
  void begin() { download_.begin(); }
  /// Returns when it is next due. After an error it leaves.
  Outcome<Instant> step(Instant now);
  /// With a reason, it tells its peers that it will not be back.
  void leave(Instant now, std::string_view why = {});

  [[nodiscard]] const Offer& offer() const { return offer_; }
  [[nodiscard]] const Download& download() const { return download_; }
  [[nodiscard]] bool is_fetching() const { return !is_leaving_ && !download_.is_stored(); }
  [[nodiscard]] bool is_leaving() const { return is_leaving_; }
  [[nodiscard]] bool has_left(Instant now) const { return post_->links().has_left(now); }
  void add_sockets(std::vector<int>& sockets) const;

 private:
  Transfer(Home& home, Offer offer, std::unique_ptr<Uplink> post);

  void listen();
  void keep_memo();

  Home& home_;
  Offer offer_;
  std::unique_ptr<Uplink> post_;
  Download download_;
  std::optional<CastListener> listener_;
  std::vector<PeerId> lineage_;
  std::set<PeerId> remembered_;  ///< in its memo
  bool is_leaving_ = false;
};

}  // namespace penstock::client::files
