#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/output.h"
#include "ctl/penctl/stop.h"
#include "ctl/printable.h"

namespace penstock::penctl {
namespace {

using Table = std::vector<Row>;  ///< its heading first

constexpr Duration kShortestRefresh = std::chrono::milliseconds{100};
constexpr Duration kLongestRefresh = std::chrono::hours{1};

std::string age_in_words(const Json& seconds_ago) {
  if (seconds_ago.is_null()) return "now";
  const std::uint64_t seconds = seconds_ago;
  if (seconds < 120) return fmt::format("{}s ago", seconds);
  return seconds < 7200 ? fmt::format("{}m ago", seconds / 60)
                        : fmt::format("{}h ago", seconds / 3600);
}

Table trouble_table(const Json& overview) {
  if (overview.at("troubles").empty()) return {{"No gaps, and no slow streams."}};
  Table table{{"TROUBLE", "LATEST", "COUNT", "WHERE", "FOR", "WHAT"}};
  for (const Json& each : overview.at("troubles")) {
    const std::string kind = each.at("kind");
    table.push_back({each.at("active") ? kind : "(" + kind + ")",
                     age_in_words(each.at("seconds_ago")), cell_of(each.at("count")),
                     each.at("where"), cell_of(each.at("whom")), each.at("what")});
  }
  return table;
}

/// The busiest first, since a terminal may not have room for all.
Table channel_table(Json channels) {
  std::stable_sort(channels.begin(), channels.end(),
                   [](const Json& a, const Json& b) { return a.at("events") > b.at("events"); });
  Table table{{"CHANNEL", "STATE", "WORKER", "EVENTS/S", "DELIVERIES/S", "LOST", "SUBSCRIBERS"}};
  for (const Json& each : channels) {
    Row& row = table.emplace_back();
    for (const char* key :
         {"name", "state", "worker", "events", "deliveries", "lost", "subscribers"}) {
      row.push_back(cell_of(each.at(key)));
    }
  }
  return table;
}

Table worker_table(const Json& workers) {
  const auto latency = [](const Json& us) { return us.is_null() ? "-" : cell_of(us) + "us"; };
  Table table{{"WORKER", "LOAD", "PACKETS/S", "POLL P50", "POLL P99"}};
  for (const Json& each : workers) {
    const std::string load = fmt::format("{:.1f}%", 100 * each.at("load").get<double>());
    table.push_back({each.at("name"), each.at("hung") ? "HUNG" : load, cell_of(each.at("packets")),
                     latency(each.at("p50_us")), latency(each.at("p99_us"))});
  }
  return table;
}

/// In at most `height` lines, if that leaves each table its heading and a row.
void print_overview(const Json& overview, std::size_t height) {
  struct Section {
    Table table;
    std::size_t left_out = 0;

    /// With the blank line before it.
    [[nodiscard]] std::size_t lines() const { return 1 + table.size() + (left_out != 0 ? 1 : 0); }
  };
  std::array sections{Section{trouble_table(overview), overview.at("more_troubles")},
                      Section{channel_table(overview.at("channels"))},
                      Section{worker_table(overview.at("workers"))}};
  while (1 + sections[0].lines() + sections[1].lines() + sections[2].lines() > height) {
    // Among equals the last, so that troubles keep their rows the longest.
    Section& longest = *std::max_element(
        sections.rbegin(), sections.rend(),
        [](const Section& a, const Section& b) { return a.table.size() < b.table.size(); });
    if (longest.table.size() <= 2) break;
    longest.table.pop_back();
    ++longest.left_out;
  }

  fmt::print("Penstock {}: {}\n", ctl::printable(cell_of(overview.at("version"))),
             overview.at("ready") ? "ready" : "NOT READY");
  for (const auto& [table, left_out] : sections) {
    fmt::print("\n");
    print_table(table);
    if (left_out != 0) fmt::print("... and {} more\n", left_out);
  }
}

/// While it lives, keys are not echoed and need no Enter.
class Screen {
 public:
  Screen() : has_keys_{tcgetattr(STDIN_FILENO, &before_) == 0} {
    std::setvbuf(stdout, nullptr, _IOFBF, std::size_t{64} << 10);  // whole frames do not flicker
    termios quiet = before_;
    quiet.c_lflag &= ~(ICANON | ECHO);
    quiet.c_cc[VMIN] = 1;
    if (has_keys_) tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
  }
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen() {
    if (has_keys_) tcsetattr(STDIN_FILENO, TCSANOW, &before_);
  }

  static void draw(const Result<Json>& overview) {
    winsize size{};
    const bool has_size = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row != 0;
    fmt::print("\033[H\033[J\033[?7l");  // clears it, and has long lines cut instead of wrapped
    if (overview) print_overview(*overview, has_size ? size.ws_row - 1 : SIZE_MAX);
    fmt::print("\033[?7h");
    if (!overview) fmt::print("NO ANSWER: {}\n", ctl::printable(overview.error().message));
  }

  /// Returns false, and early, if the user has had enough.
  [[nodiscard]] bool wait_until(Instant end) const {
    constexpr int kLookEveryMs = 50;
    while (has_keys_ && Clock::now() < end && !stop_requested()) {
      pollfd keys{.fd = STDIN_FILENO, .events = POLLIN};
      char key = 0;
      if (poll(&keys, 1, kLookEveryMs) <= 0) continue;
      if (::read(STDIN_FILENO, &key, 1) != 1 || key == 'q') return false;
    }
    return sleep_until(end) && !stop_requested();
  }

 private:
  termios before_{};
  bool has_keys_;
};

class Top : public Command {
  Usage usage() override {
    return {.words = "top",
            .summary = "Watch gaps and slow streams, channels' rates and workers' load",
            .flags = {{"--interval", "DURATION", parsed(&interval_, parse_duration),
                       "The time between frames, from 100ms to 1h (default: 1s)"},
                      {"--limit", "N", &limit_,
                       "Stop after N frames (default: at q in a terminal, and otherwise 1)"}},
            .examples = {"penctl top", "penctl top --interval 10s --limit 360 > opening.txt",
                         "penctl top --json | jq .troubles"}};
  }

  Result<> run(const Context& context) override {
    if (interval_ < kShortestRefresh || interval_ > kLongestRefresh) {
      return fail("--interval must be from {} to {}", format_duration(kShortestRefresh),
                  format_duration(kLongestRefresh));
    }
    if (limit_ == 0U) return fail("--limit must be at least 1");
    TRY_ASSIGN(const auto api, context.api());
    stop_on_signals();
    return isatty(STDOUT_FILENO) != 0 && !context.json ? redraw(api) : append(api, context.json);
  }

  /// Once it has begun, it outlasts a restart of penstockd.
  [[nodiscard]] Result<> redraw(const client::ApiClient& api) const {
    TRY_ASSIGN(const Json first, api.get("/v1/overview"));
    const Screen screen;
    for (std::uint64_t frame = 1;; ++frame) {
      Screen::draw(frame == 1 ? Result<Json>{first} : api.get("/v1/overview"));
      std::fflush(stdout);
      if (frame == limit_ || !screen.wait_until(Clock::now() + interval_)) return {};
    }
  }

  [[nodiscard]] Result<> append(const client::ApiClient& api, bool as_json) const {
    for (std::uint64_t frame = 1;; ++frame) {
      TRY_ASSIGN(Json overview, api.get("/v1/overview"));
      overview.erase("history");
      if (frame != 1 && !as_json) fmt::print("\n");
      as_json ? print_json(overview) : print_overview(overview, SIZE_MAX);
      const bool has_reader = std::fflush(stdout) == 0;
      if (!has_reader && errno != EPIPE) return fail("cannot write the output: {}", errno_text());
      if (!has_reader || frame == limit_.value_or(1)) return {};
      if (!sleep_until(Clock::now() + interval_)) return {};
    }
  }

  Duration interval_ = std::chrono::seconds{1};
  std::optional<std::uint64_t> limit_;
};

}  // namespace

void add_top(Commands& commands) { commands.push_back(std::make_unique<Top>()); }

}  // namespace penstock::penctl
