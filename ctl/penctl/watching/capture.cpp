#include <absl/cleanup/cleanup.h>

#include <nlohmann/json.hpp>
#include <tuple>

#include "base/random.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/notice.h"
#include "ctl/penctl/stop.h"
#include "plant/capture.h"
#include "plant/coding/codec.h"
#include "wire/capture/output.h"
#include "wire/capture/pcapng_writer.h"

namespace penstock::penctl {
namespace {

using wire::capture::Output;

/// Between fetches, unless they bring much. The appliance's buffer holds more of a 10 GbE feed.
constexpr Duration kFetchPause = std::chrono::milliseconds{10};
constexpr std::size_t kLargePart = std::size_t{1} << 20;

class Capture : public Command {
  Usage usage() override {
    return {.words = "capture",
            .summary = "Write the packets of a channel or of a stream to a pcapng file",
            .flags = {{"CHANNEL", "", &target_.channel, "The channel", true},
                      {"FILE", "", &file_, "Where to; - is standard output", true},
                      {"--to", "ADDR:PORT", parsed(&target_.to, parse_endpoint),
                       "Its stream to this address (default: what comes to the channel)"},
                      {"--limit", "N", &limit_, "Stop after this many packets"},
                      {"--duration", "DURATION", parsed(&span_, parse_duration),
                       "Stop after this long"}},
            .examples = {"penctl capture nasdaq open.pcapng --duration 60s",
                         "penctl capture nasdaq - --to 239.1.1.7:30001 | tshark -r -"}};
  }

  Result<> run(const Context& context) override {
    if (limit_ == 0) return fail("--limit must be more than 0");
    TRY_ASSIGN(const client::ApiClient api, context.api());
    const std::string path = "/v1/captures/" + random_name();
    stop_on_signals();
    TRY(api.put(path, plant::encode(target_)));
    const absl::Cleanup end = [&] {
      if (!has_ended_) std::ignore = api.download(path, "DELETE");  // or else it runs out
    };
    // Only now, so that a refusal leaves a file of that name alone.
    TRY_ASSIGN(Output output, Output::create(file_, Output::Content::kBinary));
    notify("capturing");
    const Result<> outcome = follow(api, path, output);
    notify(fmt::format("packets captured: {}", progress_.packets));
    TRY(Result<>{outcome});
    if (progress_.missed == 0) return {};
    return fail(
        "the file lacks {} more, which came faster than it was written; the appliance "
        "forwarded them all the same",
        progress_.missed);
  }

  Result<> follow(const client::ApiClient& api, const std::string& path, Output& output) {
    const Instant end = span_ ? Clock::now() + *span_ : kNever;
    const std::uint64_t most = limit_.value_or(UINT64_MAX);
    while (!has_ended_ && progress_.packets < most) {
      has_ended_ = stop_requested() || Clock::now() >= end;
      TRY_ASSIGN(output.pending(), api.download(path, has_ended_ ? "DELETE" : "GET"));
      auto next = progress_;
      const std::size_t size = next.advance(bytes_of(output.pending()), most);
      if (size != output.pending().size() && next.packets < most) {
        return fail("the answer from {} is not pcapng", api.address());
      }
      output.pending().resize(size);
      TRY(output.flush_whole());
      progress_ = next;
      if (size < kLargePart) sleep_until(std::min(end, Clock::now() + kFetchPause));
    }
    return {};
  }

  plant::CaptureTarget target_;
  std::string file_;
  std::optional<std::uint64_t> limit_;
  std::optional<Duration> span_;
  wire::capture::pcapng::Progress progress_;
  bool has_ended_ = false;
};

}  // namespace

void add_capture(Commands& commands) { commands.push_back(std::make_unique<Capture>()); }

}  // namespace penstock::penctl
