#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "matcher/index/key_reader.h"
#include "matcher/index/sieve.h"
#include "matcher/rule.h"

namespace penstock::matcher {

class TrieNode;

/// Finds the rules that each event of a burst passes, at a cost that follows the rules which could
/// match it rather than all of them. Immutable, so any number of threads can use it.
class Index {
 public:
  /// A rule, and who gets the events that pass it.
  struct Item {
    std::shared_ptr<const Rule> rule;
    TargetId target = 0;
  };

  /// Gets matches in the order of their events. A target can match one event more than once.
  class Sink {
   public:
    virtual void found(std::span<const Match> matches) = 0;

   protected:
    ~Sink() = default;
  };

  /// One thread's working memory.
  struct Scratch {
    static constexpr std::size_t kMaxVisitsOfEvent = 32;
    static constexpr std::size_t kMaxSieved = kBurst;

    struct Candidate {
      const Row* row = nullptr;
      std::size_t event = 0;
    };

    KeyReader::Scratch reading;
    std::array<Visit, kBurst * kMaxVisitsOfEvent + kVisitsAhead> visits;
    std::array<Sieved, kMaxSieved> sieved;
    std::array<Candidate, kMaxSieved * Block::kRows> candidates;
    std::array<Match, kMaxSieved * Block::kRows> matches;
  };

  /// Builds in parallel, on TBB.
  Index(const schemas::Schema& schema, std::vector<Item> items,
        std::vector<schemas::BindingPtr> senders);
  ~Index();

  /// Takes at most `kBurst` events, of the schema's own format and the senders'. Never allocates.
  void match(std::span<const schemas::Event> events, Scratch& scratch, Sink& sink) const;

 private:
  std::span<Visit> find_leaves(std::span<const schemas::Event> events, BurstKeys keys,
                               Scratch& scratch) const;
  [[nodiscard]] bool passes_in_full(const Entry& entry, const schemas::Event& event) const;

  std::vector<Item> items_;
  std::vector<schemas::BindingPtr> senders_;
  std::unique_ptr<Vocabulary> vocabulary_;
  std::array<std::vector<Entry>, kAudiences> entries_;
  KeyReader reader_;
  std::vector<TrieNode> roots_;  ///< one for each audience
};

}  // namespace penstock::matcher
