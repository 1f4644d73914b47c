#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/endpoint.h"
#include "base/result.h"
#include "wire/capture/event_reader.h"
#include "wire/capture/frame.h"
#include "wire/capture/input.h"
#include "wire/capture/lines.h"
#include "wire/capture/skipped.h"
#include "wire/moldudp64.h"

namespace penstock::wire::capture {

/// A packet of a recorded feed.
struct Arrival {
  Packet packet;
  Bytes datagram;  ///< that `packet` was read from; empty outside a capture
  unsigned line = 0;
  /// When it was captured, since the Unix epoch. Never runs backwards; 0 outside a capture.
  Duration time{};
};

/// A recorded feed, whatever kind of file holds it, as the packets that a channel would receive.
/// A length-prefixed file reads as one session with a blank name, numbered from 1.
///
/// Streams in constant memory. Errors and warnings begin with the file's name.
class FeedFile {
 public:
  struct Settings {
    EventSize size_of;
    /// The lines to read from a capture. With none, its first feed is read.
    std::vector<Endpoint> destinations;
  };

  /// Tells the kind of file from its content. `-` is standard input.
  static Result<FeedFile> open(const std::string& path, Settings settings);

  [[nodiscard]] bool is_capture() const { return frames_ != nullptr; }
  [[nodiscard]] Progress progress() const { return input_->progress(); }
  [[nodiscard]] const Skipped& skipped() const { return skipped_; }

  /// The next packet, valid until the next call. Damage ends the file early; see `verdict`.
  std::optional<Arrival> next();

  /// What the user should know of the part that has been read.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Fails if damage ended the file, or if it was a capture with no usable packet.
  [[nodiscard]] Result<> verdict() const;

 private:
  using Room = std::array<Bytes, moldudp64::kMaxEvents>;

  FeedFile(std::string name, std::unique_ptr<Input> input, Settings settings);

  std::optional<Arrival> next_from_frames();
  std::optional<Arrival> next_from_events();
  tl::expected<Arrival, Skip> arrival_of(const Frame& frame);
  [[nodiscard]] std::string place() const;

  std::string name_;
  std::unique_ptr<Input> input_;
  std::unique_ptr<FrameReader> frames_;
  EventReader events_;
  std::unique_ptr<Room> room_ = std::make_unique<Room>();
  Lines lines_;
  Skipped skipped_;
  bool any_usable_ = false;
  bool ended_ = false;
  Sequence next_event_ = kFirstSequence;
  Duration time_{};
};

}  // namespace penstock::wire::capture
