#pragma once

#include <fcntl.h>

#include <fstream>

#include "client/files/swarm/download.h"
#include "client/files/swarm/seed.h"
#include "tests/support/must.h"
#include "tests/support/scratch_folder.h"

namespace penstock::client::files {

/// A sender and its receivers on real folders, with a seeded network and a simulated clock. Only
/// blocks take time to upload.
class Swarm {
 public:
  static constexpr std::uint32_t kSmallPiece = 1024;
  static constexpr Duration kTick = std::chrono::milliseconds{1};

  struct Node final : Post, Seed::Megaphone {
    Node(Swarm& own, Card own_card) : swarm{own}, card{own_card} {}

    void meet(const Card& other) override {
      if (!swarm.nodes_.contains(other.id) || swarm.nodes_.at(other.id).handler == nullptr) return;
      if (!outboxes.try_emplace(other.id).second) return;
      handler->meet(other);
    }

    void say(PeerId peer, Message message) override {
      Letter& letter = outboxes.at(peer).emplace_back();
      const auto* answer = std::get_if<Answer>(&message);
      const bool is_block = answer != nullptr && answer->body.size() == kSmallPiece / kBlocks;
      write(message, letter.bytes);
      if (is_block && swarm.random() % 1000 < spoils_in_1000) letter.bytes.back() ^= std::byte{1};
      letter.due = (is_block ? upload() : swarm.now) + kTick * (swarm.random() % 3);
    }

    void send(const Cast& cast) override {
      upload();
      for (auto& [id, node] : swarm.nodes_) {
        if (node.download && swarm.random() % 100 < node.hears_in_100)
          node.download->take_cast(card.id, cast);
      }
    }

    [[nodiscard]] bool has_room() const override { return busy_until <= swarm.now; }
    [[nodiscard]] bool has_room(PeerId /*peer*/) const override { return has_room(); }

    Instant upload() {
      ++blocks_sent;
      return busy_until = std::max(busy_until, swarm.now) + block_time;
    }

    struct Letter {
      Instant due;
      std::vector<std::byte> bytes;
    };

    Swarm& swarm;
    Card card;
    Duration block_time = kTick;
    unsigned spoils_in_1000 = 0;
    unsigned hears_in_100 = 100;

    PeerHandler* handler = nullptr;  ///< null once it has gone
    std::optional<Folder> folder;
    std::optional<Download> download;
    std::optional<Seed> seed;
    std::map<PeerId, std::deque<Letter>> outboxes;
    Instant busy_until;
    std::size_t blocks_sent = 0;
    std::string failure;
  };

  Swarm(std::uint64_t seed, std::size_t size) : random{seed}, bytes_(size, '\0') {
    for (char& each : bytes_) each = static_cast<char>(random());
    std::ofstream{scratch_ / "source"} << bytes_;
    file_ = FileDescriptor{open((scratch_ / "source").c_str(), O_RDONLY)};
    Content& content = manifest_.content = {size, kSmallPiece};
    for (PieceIndex each = 0; each < content.pieces(); ++each) {
      manifest_.digests.push_back(
          digest_of(bytes_of(bytes_).subspan(content.offset_of(each), content.size_of(each))));
    }
    content.digest = manifest_.digest();
  }

  Node& add_sender(bool multicasts = false) {
    Node& node = add_node(true);
    node.handler =
        &node.seed.emplace(file_, manifest_, node, multicasts ? &node : nullptr, random());
    sender_ = &node;
    for (auto& [id, each] : nodes_) {
      if (each.download) each.meet(node.card);
    }
    return node;
  }

  Node& add_receiver(const std::string& name, bool begins = true) {
    Node& node = add_node(false);
    node.folder = must(Folder::open(scratch_ / name));
    node.handler = &node.download.emplace(
        Download::Settings{"copy", manifest_.content, name, random()}, *node.folder, node);
    if (begins) node.download->begin();
    if (sender_ != nullptr) node.meet(sender_->card);
    return node;
  }

  /// What it had on the way is lost.
  void kill(Node& node) {
    node.handler = nullptr;
    node.outboxes.clear();
    node.download.reset();
    node.seed.reset();
    for (auto& [id, each] : nodes_) {
      if (each.outboxes.erase(node.card.id) != 0) each.handler->part(node.card.id, "it was killed");
    }
  }

  /// False if a simulated minute is not enough.
  bool run_until(const std::function<bool()>& condition) {
    for (const Instant end = now + std::chrono::minutes{1}; now < end && !condition();) tick();
    return condition();
  }

  bool finish() {
    return run_until([this] {
      return std::ranges::all_of(nodes_, [](const auto& each) {
        return !each.second.download || each.second.download->is_stored();
      });
    });
  }

  [[nodiscard]] bool has_copy(const std::string& name) const {
    std::ifstream file{scratch_ / name / "copy"};
    return file && std::string{std::istreambuf_iterator{file}, {}} == bytes_;
  }
  [[nodiscard]] double blocks() const {
    return static_cast<double>(manifest_.content.pieces() * kBlocks);
  }
  [[nodiscard]] double copies_from(const Node& node) const {
    return static_cast<double>(node.blocks_sent) / blocks();
  }
  /// In the times that one copy takes to upload.
  [[nodiscard]] double time_taken() const {
    return static_cast<double>((now - kStart) / kTick) / blocks();
  }

  static constexpr Instant kStart{std::chrono::hours{1}};
  Random random;
  Instant now = kStart;

 private:
  Node& add_node(bool gives) {
    const PeerId id = nodes_.size() + 1;
    return nodes_.try_emplace(id, *this, Card{.id = id, .port = 1, .gives = gives}).first->second;
  }

  void tick() {
    now += kTick;
    for (auto& [id, node] : nodes_) {
      deliver_from(node);
      if (node.seed) must(node.seed->step(now));
      if (!node.download) continue;
      if (const Outcome<bool> stepped = node.download->step(now); !stepped) {
        node.failure = stepped.error().message;
        kill(node);
      }
    }
  }

  void deliver_from(Node& from) {
    for (auto& [id, letters] : from.outboxes) {
      Node& to = nodes_.at(id);
      for (; !letters.empty() && letters.front().due <= now; letters.pop_front()) {
        to.meet(from.card);
        must(to.handler->receive(from.card.id, letters.front().bytes));
      }
    }
  }

  support::ScratchFolder scratch_;
  std::string bytes_;
  FileDescriptor file_;
  Manifest manifest_;
  std::map<PeerId, Node> nodes_;
  Node* sender_ = nullptr;
};

}  // namespace penstock::client::files
