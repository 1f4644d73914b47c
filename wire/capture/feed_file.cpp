#include "wire/capture/feed_file.h"

#include <algorithm>

namespace penstock::wire::capture {
namespace {

// Enough that the cost of a packet does not show.
constexpr std::size_t kEventsInBatch = 256;
// How far to read ahead for proof that a destination is the B line.
constexpr std::size_t kMaxHeldBytes = std::size_t{16} << 20;

struct Signature {
  std::size_t at;
  std::string_view magic;
  std::string_view what;
};

constexpr std::array<Signature, 5> kForeignFormats{{
    {0, "PK\3\4", "a zip archive"},
    {0, "BZh", "compressed with bzip2"},
    {0, "\4\x22\x4D\x18", "compressed with lz4"},
    {0, "\x1F\x8B", "compressed twice"},
    {257, "ustar", "a tar archive"},
}};

bool is_text(std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return true;  // UTF-16
  return std::ranges::all_of(start, [](unsigned char byte) {
    return byte >= ' ' || byte == '\t' || byte == '\n' || byte == '\r';
  });
}

/// Says what a file is instead, as far as its first bytes tell.
std::string why_unreadable(Input& input) {
  constexpr std::size_t kSample = 512;
  constexpr std::string_view kExpected =
      "pcap, pcapng, JSON Lines or the schema's length-prefixed events";
  const std::string_view start = text_of(input.peek(kSample)).substr(0, kSample);
  if (input.fault()) return input.fault()->message;
  if (start.empty()) return "the file is cut short before its first record";
  for (const auto& [at, magic, what] : kForeignFormats) {
    if (start.size() > at && start.substr(at).starts_with(magic)) {
      return fmt::format("this is {}; unpack it first (gzip, xz and zstd are read directly)", what);
    }
  }
  return fmt::format("this is {}not {}", is_text(start) ? "text, " : "", kExpected);
}

}  // namespace

Result<FeedFile> FeedFile::open(const std::string& path, Settings settings) {
  TRY_ASSIGN(std::unique_ptr<Input> input, Input::open(path));
  return open(std::move(input), std::move(settings));
}

Result<FeedFile> FeedFile::open(std::unique_ptr<Input> input, Settings settings) {
  if (settings.destinations.size() > Lines::kMaxLines) {
    return fail("a feed has at most {} destinations, its A and B lines", Lines::kMaxLines);
  }
  const bool picks_destinations = !settings.destinations.empty();
  FeedFile file{std::move(input), std::move(settings)};
  const std::string& name = file.name_;
  if (file.is_capture()) {
    file.first_ = file.next_from_frames();  // settles the framing
    return file;
  }
  file.is_empty_ =
      file.input_->peek(1).empty() && !file.input_->fault() && !file.input_->cut_short();
  if (file.is_empty_) return file;
  if (!file.events_.recognises_input()) return fail("{}: {}", name, why_unreadable(*file.input_));
  if (picks_destinations) return fail("{}: only a capture has destinations to pick from", name);
  return file;
}

FeedFile::FeedFile(std::unique_ptr<Input> input, Settings settings)
    : input_{std::move(input)},
      name_{input_->name()},
      frames_{open_pcap(*input_)},
      events_{*input_, std::move(settings.size_of)},
      lines_{std::move(settings.destinations)},
      framing_{settings.framing} {
  if (!frames_) frames_ = open_pcapng(*input_);
}

std::optional<Arrival> FeedFile::next() {
  if (first_) return std::exchange(first_, std::nullopt);
  std::optional<Arrival> arrival = is_capture() ? next_from_frames() : next_from_events();
  ended_ = !arrival;
  return arrival;
}

std::optional<Arrival> FeedFile::next_from_frames() {
  while (std::optional<Captured> captured = next_captured()) {
    if (const std::optional<unsigned> line = lines_.line_of(captured->destination)) {
      any_usable_ = true;
      time_ = std::max(time_, captured->arrival.time);
      captured->arrival.time = time_;
      captured->arrival.line = *line;
      return captured->arrival;
    }
    skipped_.add(Skip::kOtherDestination);
  }
  return std::nullopt;
}

/// Looks past a packet whose line is in doubt, so that a B line's first packets fill gaps too.
std::optional<FeedFile::Captured> FeedFile::next_captured() {
  if (held_.empty()) {
    std::optional<Captured> captured = read_captured();
    if (!captured || !lines_.is_in_doubt(captured->destination)) return captured;
    hold(*captured);
  }
  while (lines_.is_in_doubt(held_.front().destination) && held_bytes_ < kMaxHeldBytes) {
    const std::optional<Captured> later = read_captured();
    if (!later) break;
    hold(*later);
  }
  released_ = std::move(held_.front());
  held_.pop_front();
  held_bytes_ -= released_.datagram.size();
  const Packet packet = wire::parse(framing(), released_.datagram, *room_).value_or(Packet{});
  return Captured{released_.destination,
                  {.packet = packet, .datagram = released_.datagram, .time = released_.time}};
}

std::optional<FeedFile::Captured> FeedFile::read_captured() {
  while (const std::optional<Frame> frame = frames_ended_ ? std::nullopt : frames_->next()) {
    const auto datagram = datagram_of(*frame);
    if (!datagram) {
      skipped_.add(datagram.error());
    } else if (const std::optional<Packet> packet = parse(*datagram)) {
      lines_.observe(datagram->destination, *packet);
      return Captured{datagram->destination,
                      {.packet = *packet, .datagram = datagram->payload, .time = frame->time}};
    }
  }
  frames_ended_ = true;
  return std::nullopt;
}

/// Counts the datagram as skipped if it gives nothing.
std::optional<Packet> FeedFile::parse(const Datagram& datagram) {
  // IEX-TP first: its version and its total length make it the harder one to pass for.
  std::optional<Packet> packet = iextp::parse(datagram.payload, *room_);
  const plant::Framing found = packet ? plant::Framing::kIexTp : plant::Framing::kMoldUdp64;
  if (!packet) packet = moldudp64::parse(datagram.payload, *room_);
  if (!packet) {
    skipped_.add(Skip::kNotAFeed);
    return std::nullopt;
  }
  // Another feed's packet only goes on to be counted.
  if (lines_.are_named() && !lines_.is_line(datagram.destination)) return packet;
  if (!framing_) framing_ = found;
  if (found == framing_) return packet;
  skipped_.add(found == plant::Framing::kIexTp ? Skip::kIexTp : Skip::kMoldUdp64);
  return std::nullopt;
}

void FeedFile::hold(const Captured& captured) {
  const Bytes datagram = captured.arrival.datagram;
  held_.push_back(
      {captured.destination, captured.arrival.time, {datagram.begin(), datagram.end()}});
  held_bytes_ += datagram.size();
}

std::optional<Arrival> FeedFile::next_from_events() {
  const Packet packet{.first = next_event_,
                      .events = events_.next(std::span{*room_}.first(kEventsInBatch))};
  if (packet.events.empty()) return std::nullopt;
  next_event_ = packet.end();
  return Arrival{.packet = packet};
}

std::optional<std::string> FeedFile::describe_disagreement() const {
  const std::optional<Sequence> number = lines_.disagreement();
  if (!number) return std::nullopt;
  return fmt::format(
      "{}: {} carry different events under number {}, so two feeds may have been "
      "mixed; one --destination reads either alone",
      name_, lines_.describe_lines(), number_of(*number));
}

std::vector<std::string> FeedFile::warnings() const {
  std::vector<std::string> warnings;
  if (is_empty_) warnings.push_back(fmt::format("{}: the file is empty", name_));
  if (const auto text = describe_disagreement(); text && lines_.are_named()) {
    warnings.push_back(*text);
  }
  if (any_usable_ && skipped_.total() > skipped_.count(Skip::kOtherDestination)) {
    warnings.push_back(fmt::format("{}: {}", name_, skipped_.describe()));
  }
  if (lines_.left_out_unasked()) {
    warnings.push_back(
        fmt::format("{}: the capture holds several feeds, and only {} was read; "
                    "--destination picks another:{}",
                    name_, lines_.describe_lines(), lines_.describe_others()));
  }
  if (ended_ && input_->cut_short()) {
    warnings.push_back(input_->describe_cut(input_->offset()));
  }
  return warnings;
}

Result<> FeedFile::verdict() const {
  if (const auto text = describe_disagreement(); text && !lines_.are_named()) {
    return fail("{}", *text);
  }
  if (!ended_) return {};
  TRY(input_->verdict());
  if (!is_capture() || any_usable_) return {};
  if (skipped_.total() == 0) return fail("{}: the capture holds no packet", name_);
  const bool has_other_framing =
      skipped_.count(Skip::kIexTp) + skipped_.count(Skip::kMoldUdp64) > 0;
  return fail("{}: the capture holds no usable packet; {}{}{}", name_, skipped_.describe(),
              has_other_framing ? "; check --schema, or give --framing" : "",
              lines_.describe_others());
}

}  // namespace penstock::wire::capture
