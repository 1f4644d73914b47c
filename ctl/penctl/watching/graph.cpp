#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/output.h"
#include "ctl/printable.h"

namespace penstock::penctl {
namespace {

constexpr Duration kLongestInterval = std::chrono::minutes{1};

/// The channels' counters at two moments.
struct Samples {
  Json before;
  Json after;
  double seconds = 0;

  [[nodiscard]] Json latest(const std::string& path, const Json& otherwise = 0) const {
    return after.value(Json::json_pointer{path}, otherwise);
  }

  /// A counter that has gone back belongs to a data plane that has restarted.
  [[nodiscard]] std::uint64_t rate(const std::string& path) const {
    const double rise = latest(path).get<double>() - before.value(Json::json_pointer{path}, 0.0);
    return std::llround(std::max(rise, 0.0) / seconds);
  }
};

Result<Samples> take_samples(const client::ApiClient& api, Duration interval) {
  const Instant start = Clock::now();
  TRY_ASSIGN(const Json before, api.get("/v1/stats"));
  std::this_thread::sleep_until(start + interval);
  const std::chrono::duration<double> time = Clock::now() - start;
  TRY_ASSIGN(const Json after, api.get("/v1/stats"));
  return Samples{before.at("channels"), after.at("channels"), time.count()};
}

Json node_of(const Json& channel, const Samples& samples) {
  const std::string own = "/" + channel.at("name").get<std::string>();
  const Json& derived = channel.at("derived");
  Json node{{"name", channel.at("name")},
            {"schema", channel.at("schema")},
            {"state", samples.latest(own + "/state", "down")},
            {"worker", samples.latest(own + "/worker")},
            {"rate", samples.rate(own + "/events") + samples.rate(own + "/left_to_consumers")},
            {"subscribers", channel.at("subscriptions").get<std::uint64_t>() +
                                channel.at("leases").get<std::uint64_t>() +
                                channel.value("direct_subscribers", std::uint64_t{0})},
            {"direct", channel.at("direct")},
            {"sources", Json::array()}};
  if (derived.is_null()) return node;
  const bool falls_back =
      derived.at("at") == "consumer" && samples.latest(own + "/at", "") != "consumer";
  node.update({{"at", falls_back ? "appliance" : derived.at("at")},
               {"filter", derived.at("filter")},
               {"code", derived.at("code").is_null() ? Json{} : derived.at("code").at("name")},
               {"faults", samples.latest(own + "/faults")},
               {"code_fault", samples.after.contains(channel.at("name"))
                                  ? samples.after.at(channel.at("name")).at("code_fault")
                                  : Json{}}});
  for (const std::string name : derived.at("from")) {
    const std::string source = fmt::format("{}/sources/{}", own, name);
    node["sources"].push_back({{"name", name},
                               {"rate", samples.rate(source + "/events")},
                               {"queued", samples.latest(source + "/queued")},
                               {"queued_bytes", samples.latest(source + "/queued_bytes")}});
  }
  return node;
}

std::string work_of(const Json& node) {
  std::vector<std::string> parts;
  if (const std::string filter = node.value("filter", ""); !filter.empty()) {
    parts.push_back(fmt::format("where {:.60}{}", filter, filter.size() > 60 ? "..." : ""));
  }
  if (node.value("code", Json{}).is_string()) parts.push_back(node.at("code"));
  if (node.contains("at") && node.at("at") != "appliance")
    parts.push_back("at " + cell_of(node.at("at")));
  if (node.at("direct")) parts.emplace_back("direct");
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Each channel under its sources. A merge has its own children only where it first appears.
class TreePrinter {
 public:
  explicit TreePrinter(const Json& nodes) : nodes_{nodes} {}

  void print() {
    for (const Json& node : nodes_) {
      if (node.at("sources").empty()) add(node, nullptr, 0);
    }
    print_table(rows_);
    for (const Json& node : nodes_) {
      if (!node.value("code_fault", Json{}).is_string()) continue;
      fmt::print("\n{}: {} faults, the latest at {}\n", cell_of(node.at("name")),
                 cell_of(node.at("faults")), ctl::printable(cell_of(node.at("code_fault"))));
    }
  }

 private:
  void add(const Json& node, const Json* edge, std::size_t depth) {
    const std::string name = node.at("name");
    const bool is_first = printed_.insert(name).second;
    rows_.push_back({edge == nullptr ? name : fmt::format("{:{}}-> {}", "", 3 * (depth - 1), name),
                     cell_of(node.at("schema")), cell_of(node.at("state")),
                     cell_of(node.at("worker")), edge != nullptr ? cell_of(edge->at("rate")) : "-",
                     edge != nullptr ? cell_of(edge->at("queued")) : "-", cell_of(node.at("rate")),
                     cell_of(node.at("subscribers")),
                     is_first ? work_of(node) : "merged: see above"});
    if (!is_first) return;
    for (const Json& child : nodes_) {
      for (const Json& source : child.at("sources")) {
        if (source.at("name") == name) add(child, &source, depth + 1);
      }
    }
  }

  const Json& nodes_;
  std::set<std::string> printed_;
  std::vector<Row> rows_{
      {"CHANNEL", "SCHEMA", "STATE", "WORKER", "IN/S", "QUEUED", "OUT/S", "SUBSCRIBERS", "RUNS"}};
};

/// Inside a label's quotes, where Graphviz would also read escapes and entities.
std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char letter : ctl::printable(text)) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter == '&' ? "&amp;" : std::string{letter};
  }
  return escaped;
}

void print_dot(const Json& nodes) {
  fmt::print("digraph penstock {{\n  rankdir=LR;\n  node [shape=box];\n");
  for (const Json& node : nodes) {
    const std::string name = node.at("name");
    const std::string work = dot_text(work_of(node));
    fmt::print("  \"{0}\" [label=\"{0}: {1}\\n{2}{3} on worker {4}, {5}/s\"];\n", name,
               dot_text(cell_of(node.at("schema"))), work.empty() ? "" : work + "\\n",
               cell_of(node.at("state")), cell_of(node.at("worker")), cell_of(node.at("rate")));
    for (const Json& source : node.at("sources")) {
      fmt::print("  \"{}\" -> \"{}\" [label=\"{}/s, {} queued\"];\n", cell_of(source.at("name")),
                 name, cell_of(source.at("rate")), cell_of(source.at("queued")));
    }
  }
  fmt::print("}}\n");
}

class Graph : public Command {
  Usage usage() override {
    return {.words = "graph",
            .summary = "Show which channel derives from which, with rates and queues",
            .flags = {{"--dot", "", &as_dot_, "Print it for Graphviz"},
                      {"--interval", "DURATION", parsed(&interval_, parse_duration),
                       "How long to measure the rates for (default: 500ms)"}},
            .examples = {"penctl graph", "penctl graph --dot | dot -Tsvg > plant.svg"}};
  }

  Result<> run(const Context& context) override {
    if (as_dot_ && context.json) return fail("--dot and --json exclude each other");
    if (interval_ > kLongestInterval)
      return fail("--interval must be at most {}", format_duration(kLongestInterval));
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const Samples samples, take_samples(api, interval_));
    TRY_ASSIGN(const Json listing, api.get(kChannels.path()));
    Json nodes = Json::array();
    for (const Json& channel : listing.at("channels")) nodes.push_back(node_of(channel, samples));
    if (context.json) {
      print_json(nodes);
    } else {
      as_dot_ ? print_dot(nodes) : TreePrinter{nodes}.print();
    }
    return {};
  }

  bool as_dot_ = false;
  Duration interval_ = std::chrono::milliseconds{500};
};

}  // namespace

void add_graph(Commands& commands) { commands.push_back(std::make_unique<Graph>()); }

}  // namespace penstock::penctl
