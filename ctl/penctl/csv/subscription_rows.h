#pragma once

#include <array>
#include <cctype>
#include <cstddef>
#include <span>
#include <string>

#include "ctl/penctl/csv/table.h"

/// The columns of a file of subscriptions: the name, and each flag of `sub add`.
namespace penstock::penctl::csv {

enum SubscriptionCell : std::size_t {
  kName,
  kChannel,
  kFilter,
  kTo,
  kFollow,
  kInclude,
  kOnGap,
  kFraming,
  kVia,
  kRate,
  kPriority,
  kMaxQueue,
  kOnFull,
  kConflate,
  kSnapshot,
  kFrom,
  kCells
};

/// `scan` has no use for the channel and the destination.
constexpr std::array<Column, kCells> subscription_columns(bool needs_route) {
  return {{{"name", true},
           {"channel", needs_route},
           {"filter", true},
           {"to", needs_route},
           {"follow"},
           {"include"},
           {"on-gap"},
           {"framing"},
           {"via"},
           {"rate"},
           {"priority"},
           {"max-queue"},
           {"on-full"},
           {"conflate"},
           {"snapshot"},
           {"from"}}};
}

/// For a cell that holds one of Penstock's own words, which a spreadsheet may have capitalised.
inline std::string word_in(std::string cell) {
  for (char& letter : cell) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return cell;
}

inline Result<bool> has_snapshot(std::span<const std::string> cells) {
  const std::string word = word_in(cells[kSnapshot]);
  if (word == "yes" || word == "true" || word == "1") return true;
  if (word.empty() || word == "no" || word == "false" || word == "0") return false;
  return fail("snapshot: expected 'yes' or nothing, found '{:.40}'", cells[kSnapshot]);
}

inline Result<bool> includes_status(std::span<const std::string> cells) {
  if (cells[kInclude].empty() || word_in(cells[kInclude]) == "status") {
    return !cells[kInclude].empty();
  }
  return fail("include: expected 'status' or nothing, found '{:.40}'", cells[kInclude]);
}

}  // namespace penstock::penctl::csv
