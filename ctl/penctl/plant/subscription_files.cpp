// `sub import` and `sub export`.

#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/file_descriptor.h"
#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/csv/subscription_rows.h"
#include "ctl/penctl/flags/flow_flags.h"
#include "ctl/penctl/notice.h"
#include "ctl/penctl/output.h"

namespace penstock::penctl {
namespace {

using namespace csv;

/// On top of `--timeout`. Any row may have a regular expression to compile.
constexpr Duration kTimeForEachRow = std::chrono::milliseconds{50};

Result<Json> subscription_in(std::span<const std::string> cells) {
  for (const SubscriptionCell needed : {kName, kChannel, kTo}) {
    if (cells[needed].empty()) {
      return fail("the '{}' is empty", subscription_columns(true).at(needed).name);
    }
  }
  Json body{{"name", cells[kName]},
            {"channel", cells[kChannel]},
            {"filter", cells[kFilter]},
            {"to", word_in(cells[kTo])}};
  if (!cells[kFollow].empty()) body["follow"] = cells[kFollow];
  TRY_ASSIGN(const bool with_status, includes_status(cells));
  if (with_status) body["include_status"] = true;
  TRY_ASSIGN(const bool with_snapshot, has_snapshot(cells));
  if (with_snapshot) body["snapshot"] = true;
  if (!cells[kFrom].empty()) body["from"] = cells[kFrom];
  if (!cells[kOnGap].empty()) body["on_gap"] = word_in(cells[kOnGap]);
  if (!cells[kFraming].empty()) body["framing"] = word_in(cells[kFraming]);
  if (!cells[kVia].empty()) body["via"] = cells[kVia];
  if (!cells[kOnFull].empty()) body["on_full"] = word_in(cells[kOnFull]);
  if (!cells[kConflate].empty()) body["conflate"] = word_in(cells[kConflate]);
  for (const auto& [cell, key] :
       {std::pair{kRate, "rate"}, {kPriority, "priority"}, {kMaxQueue, "max_queue"}}) {
    if (cells[cell].empty()) continue;
    const Result<std::uint64_t> count = parse_count(cells[cell]);
    if (!count)
      return fail("{}: {}", subscription_columns(true).at(cell).name, count.error().message);
    body[key] = *count;
  }
  return body;
}

class Import : public Command {
  Usage usage() override {
    return {.words = "sub import",
            .summary = "Add all the subscriptions of a CSV file, or none of them",
            .flags = {{"FILE", "", &file_,
                       "Its columns are name, channel, filter, to, and any other flag of sub add; "
                       "- is standard input",
                       true},
                      at_.flag()},
            .examples = {"penctl sub import desks.csv"}};
  }

  /// Each row keeps its line in the request, so that a refusal's line is the file's.
  Result<> run(const Context& context) override {
    std::string lines;
    std::size_t line_count = 1;
    std::size_t rows = 0;
    TRY(read(file_, subscription_columns(true), [&](std::size_t line, auto cells) -> Result<> {
      TRY_ASSIGN(const Json body, subscription_in(cells));
      lines.append(line - std::exchange(line_count, line), '\n').append(plant::json_text(body));
      ++rows;
      return {};
    }));
    if (rows == 0) return fail("{} has a header, but no rows", file_);

    Context patient = context;
    patient.timeout = std::min<Duration>(context.timeout + kTimeForEachRow * rows, kMaxDuration);
    TRY_ASSIGN(const auto api, patient.api());
    const Result<Json> reply = api.post_lines(at_.added_to("/v1/imports"), std::move(lines));
    if (!reply) {
      const std::string& why = reply.error().message;
      return why.starts_with("line ") ? fail("{}: {}", file_, why) : fail("{}", why);
    }
    context.json ? print_json(*reply) : notify("added " + counted(rows, "subscription"));
    return {};
  }

  std::string file_;
  AtSeq at_;
};

/// Brackets keep a spreadsheet from running it, and leave its meaning as it is.
std::string inert(const std::string& filter) {
  if (!looks_like_formula(filter)) return filter;
  return fmt::format("({}{})", filter, filter.find("//") != std::string::npos ? "\n" : "");
}

std::string row_for(const Json& each) {
  // Whoever imports it is an administrator, on whom nothing is forced.
  const Json& in_force = each.at("filter_in_force");
  const std::array<std::string, kCells> cells{
      each.at("name"),
      each.at("channel"),
      inert(in_force.is_null() ? each.at("filter") : in_force),
      each.at("auto") ? "auto" : each.at("to"),
      each.at("follow"),
      each.at("include_status") ? "status" : "",
      each.at("on_gap"),
      each.at("framing"),
      each.at("via"),
      cell_of(each.at("rate")),
      cell_of(each.at("priority")),
      cell_of(each.at("max_queue")),
      each.at("on_full"),
      each.at("conflate"),
      each.at("snapshot") ? "yes" : "",
      ""};
  return row_of(cells);
}

class Export : public Command {
  Usage usage() override {
    return {.words = "sub export",
            .summary = "Write the subscriptions as CSV that sub import takes",
            .flags = {{"FILE", "", &file_, "Where to write them (default: standard output)"},
                      {"--channel", "NAME", &channel_, "Only those of this channel"}},
            .examples = {"penctl sub export desks.csv"}};
  }

  /// A file is opened only once all pages are in, so that a failure leaves an older one as it was.
  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    if (channel_) TRY(api.get(client::item_path("/v1/channels", *channel_)));
    std::vector<std::string> headings;
    for (const Column& column : subscription_columns(true)) headings.emplace_back(column.name);
    std::string text = row_of(headings);
    std::size_t owned = 0;
    TRY(for_each_page(api, kSubscriptions, {}, [&](const Json& page) {
      for (const Json& each : page) {
        if (channel_ && each.at("channel") != *channel_) continue;
        text += row_for(each);
        owned += each.at("owner").is_null() ? 0 : 1;
      }
    }));
    if (owned != 0) {
      notify(
          fmt::format("warning: users own {} of these. Imported, they are the plant's, and no "
                      "longer follow their users' rights",
                      owned));
    }
    if (file_ == "-") {
      fmt::print("{}", text);
    } else if (!(std::ofstream{file_, std::ios::binary} << text).flush()) {
      return fail("cannot write {}: {}", file_, errno_text());
    }
    return {};
  }

  std::string file_ = "-";
  std::optional<std::string> channel_;
};

}  // namespace

void add_subscription_file_commands(Commands& commands) {
  commands.push_back(std::make_unique<Import>());
  commands.push_back(std::make_unique<Export>());
}

}  // namespace penstock::penctl
