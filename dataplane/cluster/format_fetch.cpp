#include "dataplane/cluster/format_fetch.h"

#include <algorithm>

namespace penstock::dataplane {
namespace {

constexpr Duration kAskForFormatEvery = std::chrono::milliseconds{4};
constexpr unsigned kMostTriesForFormat = 1000;
constexpr Duration kRestAfterGivingUp = std::chrono::seconds{30};

}  // namespace

bool FormatFetch::pursue(FormatId format, const wire::cluster::Strand& strand,
                         wire::cluster::Post& post, Instant now) {
  if (format != wanted_) {
    wanted_ = format;
    received_ = tries_ = 0;
    is_whole_ = false;
    ask_at_ = now;
  }
  if (now >= ask_at_ + kRestAfterGivingUp) tries_ = 0;
  if (tries_ == kMostTriesForFormat || !tray_.refusal_of(format, now).empty()) return false;
  if (now < ask_at_) return true;
  ask_at_ = now + kAskForFormatEvery;
  const auto sources = strand.uplink().sources().all();
  if (is_whole_) {
    tray_.submit({format, {description_.begin(), received_}});
  } else if (!strand.upstream().empty()) {
    // Its own source may not have had the answer yet, so each gets a turn.
    const auto& source = sources[tries_++ % sources.size()];
    post.send({self_, source.seat, source.via}, wire::cluster::FormatRequest{format, received_});
  }
  return true;
}

void FormatFetch::accept(const wire::cluster::FormatPiece& piece) {
  const std::size_t end = piece.offset + piece.bytes.size();
  if (piece.format != wanted_ || is_whole_ || piece.offset != received_ ||
      end > description_.size())
    return;
  std::copy_n(piece.bytes.data(), piece.bytes.size(), description_.begin() + received_);
  received_ = static_cast<std::uint32_t>(end);
  is_whole_ = end >= piece.size;
  tries_ = 0;
  ask_at_ = {};
}

void FormatFetch::answer(const wire::cluster::FormatRequest& request,
                         const wire::cluster::Envelope& envelope, const ChannelPlan& plan,
                         wire::cluster::Post& post) {
  const ndr::Format* format = plan.format_of(request.format);
  if (format == nullptr || request.offset >= format->bytes().size()) return;
  const Bytes rest = Bytes{format->bytes()}.subspan(request.offset);
  post.send({envelope.to, envelope.from, envelope.via},
            wire::cluster::FormatPiece{
                request.format, static_cast<std::uint32_t>(format->bytes().size()), request.offset,
                rest.first(std::min(rest.size(), wire::cluster::kMaxEntrySize))});
}

}  // namespace penstock::dataplane
