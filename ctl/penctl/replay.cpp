#include <algorithm>
#include <random>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/recording.h"
#include "ctl/penctl/feed/schema_source.h"
#include "ctl/penctl/feed/sending/player.h"
#include "ctl/penctl/notice.h"
#include "ctl/penctl/stop.h"

namespace penstock::penctl {
namespace {

Result<wire::SessionName> session_named(std::string_view text) {
  wire::SessionName name{};
  const auto is_printable = [](char letter) { return letter >= ' ' && letter <= '~'; };
  if (text.empty() || text.size() > name.size() || !std::ranges::all_of(text, is_printable)) {
    return fail("a name has 1 to {} ASCII characters, not '{}'", name.size(), text);
  }
  name.fill(' ');
  std::ranges::copy(text, name.begin());
  return name;
}

/// What the file's packets have in common, if they are to go out as IEX-TP.
std::optional<wire::iextp::Header> iex_header_for(const wire::capture::FeedFile& file) {
  constexpr wire::iextp::Header kTops{.protocol = 0x8003, .channel = 1};
  if (file.framing() != plant::Framing::kIexTp) return std::nullopt;
  return file.first_datagram().empty() ? kTops : wire::iextp::read_header(file.first_datagram());
}

void summarise(FeedSender::Totals sent, Endpoint to, std::chrono::duration<double> elapsed) {
  notify(fmt::format("sent {} in {} to {} in {:.2f} s, {:.0f} events a second",
                     counted(sent.events, "event"), counted(sent.packets, "packet"), to_string(to),
                     elapsed.count(), static_cast<double>(sent.events) / elapsed.count()));
}

class Replay : public Command {
  Usage usage() override {
    std::vector<Flag> flags{
        {"--to", "ADDR:PORT", parsed(&to_, parse_endpoint),
         "Where to send it, unicast or multicast", true},
        {"--rate", "N", &rate_,
         fmt::format("Events a second (default: up to {})", Pace::kDefaultRate)},
        {"--speed", "X", &speed_, "The recorded timing, X times as fast", false, {"--rate"}},
        {"--interface", "NAME", &interface_,
         "The name or address of the interface for multicast (default: loopback)"},
        {"--end-session", "", &end_session_,
         "End each session with an end-of-session packet, recorded or not"},
        {"--session", "NAME", parsed(&session_, session_named),
         "The session of a length-prefixed file (default: a new one each time)"},
        {"--schema", "TYPE", &schema_.name,
         "The schema of a length-prefixed file (default: itch50)"}};
    schema_.add_flags(flags);
    recording_.add_flags(flags);
    return {.words = "replay",
            .summary = "Send a recorded feed as MoldUDP64 or IEX-TP",
            .flags = std::move(flags),
            .examples = {"penctl replay day.itch.gz --to 127.0.0.1:26477 --rate 500000",
                         "penctl replay open.pcap --to 233.54.12.111:26477 --speed 1"}};
  }

  Result<> run(const Context& /*context*/) override {
    TRY_ASSIGN(const Pace pace, chosen_pace());
    // A capture needs no schema, so the default one has no say in its framing.
    const bool names_schema = !schema_.name.empty();
    if (!names_schema) schema_.name = "itch50";
    TRY_ASSIGN(const schemas::SchemaPtr schema, schema_.load());
    TRY(recording_.open(*schema, names_schema ? feed_framing_of(*schema) : std::nullopt));
    if (recording_.feed() == nullptr)
      return fail("this is JSON Lines, which `penctl publish` sends");
    const wire::capture::FeedFile& file = *recording_.feed();
    TRY_ASSIGN(UdpSender socket, UdpSender::open(to_, interface_));
    const std::optional<wire::iextp::Header> iex = iex_header_for(file);
    if (iex && end_session_) return fail("IEX-TP has no end-of-session packet; drop --end-session");
    FeedSender sender{socket, pace, iex};
    TRY(name_session(file, sender));

    Player player{
        recording_.sequencing(),
        sender,
        {.schema = file.is_capture() ? nullptr : schema.get(), .ends_sessions = end_session_}};
    stop_on_signals();
    const Instant started = Clock::now();
    TRY(recording_.play(player, true));
    const Duration elapsed = Clock::now() - started;
    TRY(sender.close(end_session_));

    player.tell_totals();
    summarise(sender.totals(), to_, elapsed);
    if (socket.was_refused()) notify("warning: nothing was listening at " + to_string(to_));
    return recording_.conclude();
  }

  Result<> name_session(const wire::capture::FeedFile& file, FeedSender& sender) const {
    if (file.is_capture()) {
      return session_ ? fail("a capture keeps its own session; drop --session") : Result<>{};
    }
    // A name of its own makes a second replay a new session from its very first packet.
    const bool is_iex = file.framing() == plant::Framing::kIexTp;
    const std::uint32_t id = std::random_device{}();
    TRY_ASSIGN(const wire::SessionName fresh,
               session_named(is_iex ? std::to_string(id) : fmt::format("RP{:08X}", id)));
    const wire::SessionName name = session_.value_or(fresh);
    if (is_iex && wire::iextp::session_name(wire::iextp::session_id(name)) != name) {
      return fail("an IEX-TP session is a number below 2^32, not '{}'", wire::to_string(name));
    }
    sender.open(name, wire::kFirstSequence);
    return {};
  }

  [[nodiscard]] Result<Pace> chosen_pace() const {
    if (!rate_ && !speed_) return Pace::gentle();
    const double value = rate_ ? *rate_ : *speed_;
    if (value < Pace::kSlowest || value > Pace::kFastest) {
      return fail("{} must be from {} to {}", rate_ ? "--rate" : "--speed", Pace::kSlowest,
                  Pace::kFastest);
    }
    return rate_ ? Pace::at_rate(value) : Pace::at_speed(value);
  }

  Recording recording_;
  Endpoint to_;
  std::optional<double> rate_;
  std::optional<double> speed_;
  std::string interface_ = to_string(kLoopback);
  std::optional<wire::SessionName> session_;
  bool end_session_ = false;
  SchemaChoice schema_;
};

}  // namespace

void add_replay(Commands& commands) { commands.push_back(std::make_unique<Replay>()); }

}  // namespace penstock::penctl
