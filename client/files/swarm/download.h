#pragma once

#include <optional>

#include "client/files/disk/part_file.h"
#include "client/files/disk/shelf.h"
#include "client/files/swarm/caster.h"
#include "client/files/swarm/fetcher.h"
#include "client/files/swarm/uploads.h"
#include "client/peers/handler.h"
#include "client/setback.h"

namespace penstock::client::files {

/// A receiver's side of one file: it gets the digests, fills the file, and gives its peers what it
/// has. It has no socket or clock.
class Download final : public PeerHandler {
 public:
  /// With no sender and nothing to ask for, it waits so long for a peer to come by more.
  static constexpr Duration kPatience = std::chrono::seconds{5};
  /// For a receiver that has gone without the file, and may be restarting.
  static constexpr Duration kTimeToReturn = std::chrono::minutes{1};

  struct Settings {
    std::string name;
    Content content;
    std::string who;
    std::uint64_t seed = 0;
  };

  Download(Settings settings, const Folder& folder, Post& post);

  void meet(const Card& card) override;
  Result<> receive(PeerId peer, Bytes bytes) override;
  void part(PeerId peer, std::string_view failure) override;
  void take_cast(PeerId sender, const Cast& cast);

  /// Ends its claim on the folder, when it is to take no more steps.
  void let_go() {
    shelf_.reset();
    file_.reset();
  }

  /// Until this it only keeps in touch, and takes no memory to speak of.
  void begin() { may_begin_ = true; }
  /// Returns whether it has more to do at once. An error ends it: a refusal is a fault here, and
  /// any other may pass if the file is offered again.
  Outcome<bool> step(Instant now);

  [[nodiscard]] bool has_heard() const { return has_heard_; }
  /// Whether it has claimed the file's place in the folder.
  [[nodiscard]] bool has_file() const { return file_.has_value(); }
  [[nodiscard]] bool is_stored() const { return is_stored_; }
  /// Whether a receiver that it has heard from still lacks the file.
  [[nodiscard]] bool is_needed() const;
  [[nodiscard]] bool expects_return(Instant now) const { return now < expected_until_; }
  [[nodiscard]] std::uint64_t done() const { return settings_.content.offset_of(fetcher_.first()); }
  [[nodiscard]] std::uint64_t spoilt_pieces() const { return fetcher_.spoilt_pieces(); }
  [[nodiscard]] std::vector<Card> peers() const;
  /// Null if no peer is one.
  [[nodiscard]] const Card* sender() const;

 private:
  struct Peer {
    Card card;
    bool lacks_file = false;
    unsigned strikes = 0;  ///< for lists of digests
  };

  Result<> take_digests(Bytes bytes);
  /// Returns whether it has them all.
  bool gather_digests();
  Outcome<> open_file();
  Result<bool> open_pieces();
  Outcome<> store();
  Outcome<> keep_hope(Instant now);

  Settings settings_;
  const Folder& folder_;
  Post& post_;
  std::map<PeerId, Peer> peers_;
  Manifest manifest_{settings_.content};
  PeerId digests_from_ = 0;
  bool awaits_digests_ = false;
  Fetcher fetcher_{manifest_, post_, settings_.seed};
  Uploads uploads_{post_};
  std::optional<PartFile> file_;
  std::optional<Shelf> shelf_;

  bool may_begin_ = false;
  bool is_stored_ = false;
  bool has_heard_ = false;
  bool has_news_ = true;
  bool has_lost_taker_ = false;
  Instant hoped_at_;
  Instant expected_until_;
  std::string senders_fate_ = "the sender has left";
};

}  // namespace penstock::client::files
