#pragma once

#include "base/counter.h"
#include "base/endpoint.h"
#include "dataplane/archive/spool.h"
#include "journal/reading/receipts.h"

namespace penstock::dataplane {

/// Where one shard's streams hand in their receipts. Used by its worker.
class ReceiptBox {
 public:
  ReceiptBox(std::size_t capacity, Paging paging) : spool_{capacity, paging} {}

  void put(Bytes receipts);
  /// All receipts of the events before `position` have been put.
  void settle(journal::Position position);
  void publish() { spool_.publish(); }

  // For the thread that writes them.
  Spool& spool() { return spool_; }
  [[nodiscard]] std::uint64_t lost() const { return lost_.value(); }

 private:
  Spool spool_;
  journal::Head head_{.kind = journal::Kind::kReceipts};
  journal::Position told_ = journal::kNoPosition;
  Counter lost_;
};

/// Notes the position of each event that one stream numbers. Used by its worker.
class alignas(kCacheLine) ReceiptPad {
 public:
  ReceiptPad(ReceiptBox& box, Endpoint to) : page_{{.destination = to.key()}}, box_{box} {}

  void begin_session(std::uint64_t session, journal::Position at);
  [[nodiscard]] journal::Position began() const { return page_.began; }

  /// For the next number.
  void add(journal::Position position) {
    const bool is_event = position != journal::kNoPosition;
    if (page_.count == kLines || (is_event && position - page_.base >= Page::kNoEvent))
        [[unlikely]] {
      hand_in();
      page_.base = position;
    }
    page_.offsets[page_.count++] =
        is_event ? static_cast<std::uint32_t>(position - page_.base) : Page::kNoEvent;
  }
  void note_drop(std::uint64_t first, std::uint64_t end);
  /// Hands in all that it has, and that the latest so many numbers wait in the queue.
  void report(std::uint64_t queued);

 private:
  void hand_in();

  /// So that a page fills its cache lines.
  static constexpr std::size_t kLines = 116;
  struct Page : journal::Receipts {
    std::array<std::uint32_t, kLines> offsets{};
  };
  static_assert(sizeof(Page) % kCacheLine == 0);

  Page page_;
  ReceiptBox& box_;
  std::uint64_t told_waiting_ = 0;
};

}  // namespace penstock::dataplane
