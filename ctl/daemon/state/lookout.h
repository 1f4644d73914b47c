#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ctl/daemon/inventory/inventory.h"

namespace penstock::ctl {

/// Finds in a data plane's reports what belongs in the log: slow subscribers, feeds that stop or
/// lose events, code that faults, links that fail, and what becomes of twins.
class Lookout {
 public:
  /// A trouble that goes on is told again this often.
  static constexpr Duration kRepeatAfter = std::chrono::seconds{10};
  static constexpr std::uint64_t kMaxStreams = 1000;

  struct News {
    bool is_bad = true;
    std::string text;
  };

  /// The report has the streams that have been slow.
  std::vector<News> look_at(const plant::Report& report, const Inventory& inventory, Instant now);

 private:
  /// A count that should not rise.
  struct Trouble {
    std::uint64_t told = 0;
    Instant told_at = Instant::min();

    bool is_news(std::uint64_t count, Instant now);
  };

  struct Feed {
    std::string state;
    std::string twin;
    Trouble lost;
    Trouble faults;
    std::string journal_fault;
    Trouble unjournaled;
    Trouble damaged;
  };

  struct Link {
    bool is_down = false;
    std::uint64_t losses = 0;
  };

  static void look_at(const plant::ChannelReport& channel, Feed& known, Instant now,
                      std::vector<News>& news);

  std::map<std::string, Feed> channels_;
  std::map<std::string, Link> links_;
  std::map<std::pair<std::string, Endpoint>, Trouble> streams_;
};

}  // namespace penstock::ctl
