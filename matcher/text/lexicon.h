#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/patch.h"
#include "matcher/language/key.h"
#include "matcher/language/patterns.h"
#include "matcher/register.h"

namespace penstock::matcher {

/// Gives keys to the texts that filters name: words, prefixes and topic patterns. One search then
/// serves any number of filters.
///
/// All are entries of one hash table, each a piece of text under a parent. A word is one piece.
/// Prefixes form a trie of letters, and topics a trie of levels. No two keys are neighbours, or a
/// list of them would pass for a range.
class Lexicon {
 public:
  using Visit = absl::FunctionRef<void(Key)>;

  // For the thread that prepares patches. A key is forgotten at `commit` unless it is in use.
  Key word(std::string_view text) { return intern(kWords, text); }
  Key prefix(std::string_view text);
  Key topic(std::string_view pattern);
  void use(Key key, int change) { entries_.use(id_of(key), change); }
  void commit(Patch& patch);

  // For the worker. The last two may also visit keys that no whole pattern has.
  /// `kOtherWord` if no filter names it.
  [[nodiscard]] Key find_word(std::string_view text) const { return find(kWords, text); }
  void find_prefixes(std::string_view text, Visit visit) const;
  void find_topics(std::string_view topic, Visit visit) const;

 private:
  using Name = std::pair<Key, std::string>;     ///< the parent and the piece
  using Entries = Register<Name, std::size_t>;  ///< the value is the entry's place in the table

  // The roots, which are odd and so no entry's key.
  static constexpr Key kWords = 1;
  static constexpr Key kPrefixes = 3;
  static constexpr Key kTopics = 5;

  struct Slot {
    const Name* name = nullptr;  ///< null once the entry has gone
    std::uint32_t key = 0;       ///< 0 if it never had one, which ends a search
    std::uint32_t check = 0;     ///< of the name's hash
  };

  struct Table {
    std::vector<Slot> slots{1};  ///< a power of two, and under half ever used
    std::size_t longest = 0;
  };

  static Entries::Id id_of(Key key) { return static_cast<Entries::Id>(key / 2 - 1); }
  static std::uint32_t key_of(Entries::Id id) { return 2 * (id + 1); }

  Key intern(Key parent, std::string_view piece);
  void rebuild(Patch& patch);
  void insert_fresh(Patch& patch);
  [[nodiscard]] Key find(Key parent, std::string_view piece) const;
  void find_topics(Key parent, Levels levels, Visit visit) const;

  Entries entries_;
  std::vector<Entries::Id> fresh_;
  std::size_t slots_used_ = 0;
  Published<Table> table_;
};

}  // namespace penstock::matcher
