#include "dataplane/archive/receipt_pad.h"

namespace penstock::dataplane {

void ReceiptBox::put(Bytes receipts) {
  head_.size = static_cast<std::uint32_t>(receipts.size());
  if (spool_.push(head_, receipts)) {
    head_.count = 0;
    told_ = head_.position;
  } else if (!receipts.empty()) {
    ++head_.count;
    lost_.add();
  }
}

void ReceiptBox::settle(journal::Position position) {
  head_.position = position;
  if (told_ != position || head_.count != 0) put({});
}

void ReceiptPad::begin_session(std::uint64_t session, journal::Position at) {
  report(0);
  page_.session = session;
  page_.began = at;
  page_.first = 1;
}

void ReceiptPad::note_drop(std::uint64_t first, std::uint64_t end) {
  hand_in();
  journal::Receipts drop = page_;
  drop.first = first;
  drop.dropped = static_cast<std::uint32_t>(end - first);
  box_.put(bytes_in(drop));
}

void ReceiptPad::report(std::uint64_t queued) {
  hand_in();
  if (queued == 0 && told_waiting_ == 0) return;
  journal::Receipts state = page_;
  state.first = told_waiting_ = queued != 0 ? page_.first - queued : 0;
  box_.put(bytes_in(state));
}

void ReceiptPad::hand_in() {
  if (page_.count == 0) return;
  box_.put(bytes_in(page_).first(page_.size()));
  page_.first += std::exchange(page_.count, 0);
}

}  // namespace penstock::dataplane
