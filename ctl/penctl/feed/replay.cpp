#include <algorithm>
#include <random>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/notice.h"
#include "ctl/penctl/feed/player.h"
#include "ctl/penctl/feed/recording.h"
#include "schemas/catalog.h"
#include "schemas/event.h"

namespace penstock::penctl {
namespace {

using wire::capture::Arrival;
using wire::capture::FeedFile;

/// The time that an event itself states, or zero if it states none.
Duration time_of(const schemas::Schema& schema, Bytes bytes) {
  const schemas::Event event{.bytes = bytes, .layout = schema.layout_of(bytes)};
  // An unknown type may not keep its time where the others do.
  if (event.layout == nullptr || schema.declared_layout(bytes) == nullptr) return {};
  for (const schemas::FieldId field : event.layout->fields) {
    const Duration tick = schema.fields[field].tick;
    if (tick == Duration::zero()) continue;
    return tick * static_cast<std::int64_t>(schemas::integer_of(schema, event, field));
  }
  return {};
}

Result<wire::SessionName> session_named(std::string_view text) {
  wire::SessionName name{};
  const auto is_printable = [](char letter) { return letter >= ' ' && letter <= '~'; };
  if (text.empty() || text.size() > name.size() || !std::ranges::all_of(text, is_printable)) {
    return fail("--session takes 1 to {} ASCII characters, not '{}'", name.size(), text);
  }
  name.fill(' ');
  std::ranges::copy(text, name.begin());
  return name;
}

class Replay : public Command {
  Usage usage() override {
    return {
        .words = "replay",
        .summary = "Send a recorded feed as MoldUDP64",
        .flags =
            {recording_.file_flag(),
             {"--to", "ADDR:PORT", &to_, "Where to send it, unicast or multicast", true},
             {"--rate", "N", &rate_,
              fmt::format("Events a second (default: up to {})", Pace::kDefaultRate)},
             {"--speed", "X", &speed_, "The recorded timing, X times as fast", false, {"--rate"}},
             {"--interface", "NAME", &interface_,
              "The name or address of the interface for multicast (default: loopback)"},
             {"--session", "NAME", &session_,
              "The session of a length-prefixed file (default: a new one each time)"},
             {"--end-session", "", &end_session_, "Finish with an end-of-session packet"},
             recording_.destination_flag(),
             {"--schema", "TYPE", &schema_,
              "The schema of a length-prefixed file (default: itch50)"}},
        .examples = {"penctl replay day.itch.gz --to 127.0.0.1:26477 --rate 500000",
                     "penctl replay open.pcap --to 233.54.12.111:26477 --speed 1"}};
  }

  Result<> run(const Context& /*context*/) override {
    TRY_ASSIGN(const Endpoint to, parse_endpoint(to_));
    TRY_ASSIGN(const Pace pace, chosen_pace());
    // A name of its own makes a second replay a new session from its very first packet.
    TRY_ASSIGN(const wire::SessionName session,
               session_named(session_.value_or(fmt::format("RP{:08X}", std::random_device{}()))));
    TRY_ASSIGN(const schemas::BuiltIn* built_in, schemas::find_built_in(schema_));
    TRY_ASSIGN(FeedFile file, recording_.open(built_in->schema));
    if (session_ && file.is_capture())
      return fail("a capture keeps its own session; drop --session");
    TRY_ASSIGN(UdpSender sender, UdpSender::open(to, interface_));

    const Instant started = Clock::now();
    Player player{sender, pace};
    Result<> played;
    read_packets(file, true, [&](const Arrival& arrival) {
      played = file.is_capture() ? play_captured(player, arrival)
                                 : play_events(player, arrival.packet, session, built_in->schema);
      return played.has_value();
    });
    TRY(player.flush());
    const std::chrono::duration<double> elapsed = Clock::now() - started;
    TRY(player.close(end_session_));

    const auto [events, packets] = player.totals();
    notify(fmt::format("sent {} in {} to {} in {:.2f} s, {:.0f} events a second",
                       counted(events, "event"), counted(packets, "packet"), to_string(to),
                       elapsed.count(), static_cast<double>(events) / elapsed.count()));
    if (sender.was_refused()) notify("warning: nothing was listening at " + to_string(to));
    TRY(conclude(file));
    return played;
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

  Result<> play_captured(Player& player, const Arrival& arrival) const {
    wire::Packet packet = arrival.packet;
    packet.ends_session = packet.ends_session && end_session_;
    if (packet.events.empty()) return player.signal(packet, arrival.time);
    wire::Sequence number = packet.first;
    for (const Bytes event : packet.events) {
      TRY(player.add(packet.session, std::exchange(number, number + 1), event, arrival.time));
    }
    return player.flush();
  }

  Result<> play_events(Player& player, const wire::Packet& packet, const wire::SessionName& session,
                       const schemas::Schema& schema) const {
    wire::Sequence number = packet.first;
    for (const Bytes event : packet.events) {
      const Duration time = speed_ ? time_of(schema, event) : Duration{};
      TRY(player.add(session, std::exchange(number, number + 1), event, time));
    }
    return {};
  }

  Recording recording_;
  std::string to_;
  std::optional<double> rate_;
  std::optional<double> speed_;
  std::string interface_ = to_string(kLoopback);
  std::optional<std::string> session_;
  bool end_session_ = false;
  std::string schema_ = "itch50";
};

}  // namespace

void add_replay(Commands& commands) { commands.push_back(std::make_unique<Replay>()); }

}  // namespace penstock::penctl
