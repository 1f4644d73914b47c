#include "ctl/penctl/feed/json_file.h"

namespace penstock::penctl {

std::optional<Bytes> JsonFile::next() {
  Result<std::optional<Bytes>> event = read();
  if (event) return *event;
  verdict_ = Failure{std::move(event.error())};
  return std::nullopt;
}

Result<std::optional<Bytes>> JsonFile::read() {
  while (true) {
    Result<std::optional<Bytes>> event = lines_.next();
    if (!event) {
      if (const auto offset = lines_.cut_at()) cut_ = input_->describe_cut(*offset);
      return fail("{}: {}", input_->name(), event.error().message);
    }
    if (*event || is_drained_) {
      if (*event || !input_->cut_short()) return event;
      cut_ = input_->describe_cut(input_->offset());
      return fail("{}", *cut_);
    }
    const Bytes piece = input_->peek(1);
    lines_.feed(piece);
    input_->skip(piece.size());
    is_drained_ = piece.empty();
    if (is_drained_) {
      TRY(input_->verdict());
      lines_.finish();
    }
  }
}

}  // namespace penstock::penctl
