#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/endpoint.h"
#include "base/result.h"
#include "wire/capture/datagram.h"
#include "wire/capture/event_reader.h"
#include "wire/capture/frame.h"
#include "wire/capture/input.h"
#include "wire/capture/lines.h"
#include "wire/capture/skipped.h"
#include "wire/framing.h"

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
    /// Of the packets to read from a capture. With none, that of its first on those lines.
    std::optional<plant::Framing> framing;
  };

  /// Tells the kind of file from its content. `-` is standard input.
  static Result<FeedFile> open(const std::string& path, Settings settings);
  static Result<FeedFile> open(std::unique_ptr<Input> input, Settings settings);

  [[nodiscard]] bool is_capture() const { return frames_ != nullptr; }
  [[nodiscard]] plant::Framing framing() const {
    return framing_.value_or(plant::Framing::kMoldUdp64);
  }
  /// The datagram that `next` will give first, until it has. Empty if there is none.
  [[nodiscard]] Bytes first_datagram() const { return first_ ? first_->datagram : Bytes{}; }
  [[nodiscard]] Progress progress() const { return input_->progress(); }

  [[nodiscard]] std::string describe_lines() const { return lines_.describe_lines(); }

  /// The next packet, valid until the next call. Damage ends the file early; see `verdict`.
  std::optional<Arrival> next();

  /// What the user should know of the part that has been read.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Fails if damage ended the file, if it was a capture with no usable packet, or if two feeds
  /// were taken for one.
  [[nodiscard]] Result<> verdict() const;

 private:
  using Room = std::array<Bytes, kMaxEvents>;

  /// A feed's datagram that has yet to be given a line.
  struct Captured {
    Endpoint destination;
    Arrival arrival;
  };

  /// A copy of one, made to look past it.
  struct Held {
    Endpoint destination;
    Duration time{};
    std::vector<std::byte> datagram;
  };

  FeedFile(std::unique_ptr<Input> input, Settings settings);

  std::optional<Arrival> next_from_frames();
  std::optional<Arrival> next_from_events();
  std::optional<Captured> next_captured();
  std::optional<Captured> read_captured();
  std::optional<Packet> parse(const Datagram& datagram);
  void hold(const Captured& captured);
  [[nodiscard]] std::optional<std::string> describe_disagreement() const;

  std::unique_ptr<Input> input_;
  std::string name_;
  std::unique_ptr<FrameReader> frames_;
  EventReader events_;
  std::unique_ptr<Room> room_ = std::make_unique<Room>();
  Lines lines_;
  std::optional<plant::Framing> framing_;
  std::optional<Arrival> first_;
  std::deque<Held> held_;
  std::size_t held_bytes_ = 0;
  Held released_;
  Skipped skipped_;
  bool is_empty_ = false;
  bool frames_ended_ = false;
  bool any_usable_ = false;
  bool ended_ = false;
  Sequence next_event_ = kFirstSequence;
  Duration time_{};
};

}  // namespace penstock::wire::capture
