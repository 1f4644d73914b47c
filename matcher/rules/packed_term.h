#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "matcher/language/digest.h"
#include "matcher/rule.h"
#include "matcher/rules/columns.h"

/// Terms as an index keeps them: a few bytes each, read in place. Equal terms have equal bytes.
namespace penstock::matcher {

/// A run of keys that may wrap around from the largest to zero.
struct Arc {
  Key low = 0;
  Key width = kMaxKey;

  [[nodiscard]] bool covers(Key key) const { return key - low <= width; }
};

/// A column and a set of its keys. The set is a sorted list of them, or else of the edges at which
/// its intervals begin and end. Each takes as many bytes as the largest.
class PackedCondition {
 public:
  static void pack(ColumnId column, const KeySet& keys, std::vector<std::byte>& into);
  /// A value is read as the end of a word, which may begin in the head of its term.
  explicit PackedCondition(const std::byte* at) {
    column_ = load<ColumnId>(at, std::endian::native);
    const auto form = static_cast<unsigned>(at[2]);
    width_ = form % 16;
    is_list_ = form >= 16;
    count_ = static_cast<std::uint8_t>(at[3]);
    values_ = at + 4;
    if (count_ != 0) return;
    count_ = load<std::uint32_t>(values_, std::endian::native);
    values_ += sizeof count_;
  }

  [[nodiscard]] ColumnId column() const { return column_; }
  [[nodiscard]] const std::byte* end() const { return values_ + std::size_t{count_} * width_; }

  [[nodiscard]] bool is_list() const { return is_list_; }
  /// Of the keys or the edges.
  [[nodiscard]] std::size_t count() const { return count_; }
  Key operator[](std::size_t i) const {
    return load<Key>(values_ + (i + 1) * width_ - sizeof(Key), std::endian::little) >>
           (64 - 8 * width_);
  }

  [[nodiscard]] bool contains(Key key) const;
  /// A short arc that covers the set.
  [[nodiscard]] Arc arc() const;
  /// Whether that covers nothing else.
  [[nodiscard]] bool is_one_arc() const;

 private:
  [[nodiscard]] std::size_t interval_count() const { return is_list_ ? count_ : (count_ + 1) / 2; }
  [[nodiscard]] Interval interval(std::size_t i) const;

  const std::byte* values_;
  std::uint32_t count_;
  ColumnId column_;
  std::uint8_t width_;
  bool is_list_;
};

class PackedTerm {
 public:
  struct Head {
    Audience audience : 2 = Audience::kEveryEvent;
    bool has_residuals : 1 = false;
    bool is_just_its_cue : 1 = false;  ///< its residuals hold wherever its one cue matches
    bool has_siblings : 1 = false;     ///< another term of its rule may match the same event
    std::uint8_t unused : 3 = 0;
  };

  struct Residuals {
    std::uint32_t position = 0;  ///< among its rule's terms that have any
    Digest digest{};
  };

  class Iterator {
   public:
    Iterator(const std::byte* at, std::size_t left) : at_{at}, left_{left} {}

    PackedCondition operator*() const { return PackedCondition{at_}; }
    void operator++() {
      at_ = (**this).end();
      --left_;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return left_ == 0; }
    [[nodiscard]] const std::byte* place() const { return at_; }

   private:
    const std::byte* at_;
    std::size_t left_;
  };

  /// That many packed conditions must follow, in the order of their columns. A cue is one of them.
  static void pack(Head head, const Residuals& residuals, std::size_t conditions,
                   std::vector<std::byte>& into);
  explicit PackedTerm(const std::byte* at = nullptr) : at_{at} {}

  [[nodiscard]] Head head() const { return std::bit_cast<Head>(*at_); }
  [[nodiscard]] std::uint32_t residuals_position() const {
    return load<std::uint32_t>(at_ + kHeadSize, std::endian::native);
  }

  [[nodiscard]] Iterator begin() const {
    return {at_ + kHeadSize + (head().has_residuals ? kResidualsSize : 0),
            load<std::uint16_t>(at_ + 1, std::endian::native)};
  }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }
  [[nodiscard]] std::optional<PackedCondition> find(ColumnId column) const;

  /// Its address, which is also what tells it from any other.
  [[nodiscard]] const std::byte* place() const { return at_; }
  /// Where the next one would begin.
  [[nodiscard]] const std::byte* past_end() const;

 private:
  static constexpr std::size_t kHeadSize = 3;
  static constexpr std::size_t kResidualsSize = sizeof(std::uint32_t) + sizeof(Digest);

  const std::byte* at_;
};

/// One of an index's distinct rules. Small and dense.
using RuleId = std::uint32_t;

/// One term of one rule, as the trie holds it.
struct Entry {
  PackedTerm term;
  RuleId rule = 0;
};

}  // namespace penstock::matcher
