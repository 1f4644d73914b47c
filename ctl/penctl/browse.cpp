#include "ctl/penctl/browse.h"

#include <nlohmann/json.hpp>
#include <set>

#include "ctl/penctl/output.h"
#include "ctl/printable.h"

namespace penstock::penctl {
namespace {

constexpr std::uint64_t kPage = 5'000;

void gather_faults(const Json& items, std::set<std::string>& faults) {
  for (const Json& item : items) {
    if (const Json fault = item.value("fault", Json{}); fault.is_string()) faults.insert(fault);
  }
}

class Browse : public Command {
 public:
  Browse(Collection collection, std::string summary, std::vector<std::string> keys)
      : collection_{std::move(collection)}, summary_{std::move(summary)}, keys_{std::move(keys)} {}

 protected:
  Collection collection_;
  std::string summary_;
  std::vector<std::string> keys_;
};

class List : public Browse {
  using Browse::Browse;

  Usage usage() override {
    std::vector<Flag> flags;
    if (collection_.is_paged) {
      flags = {{"--limit", "N", &stretch_.limit, "List no more than this many"},
               {"--after", collection_.key == kStreams.key ? "CHANNEL/ADDR:PORT" : "NAME",
                &stretch_.after, "Start after this one"}};
    }
    return {.words = collection_.word + " ls",
            .summary = summary_,
            .flags = std::move(flags),
            .examples = {fmt::format("penctl {} ls --json", collection_.word)}};
  }

  /// Prints each page as it comes, so that a million rows take no more memory than a few.
  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    std::set<std::string> faults;
    Listing listing{keys_, context.json};
    TRY(for_each_page(api, collection_, stretch_, [&](const Json& items) {
      listing.print(items);
      gather_faults(items, faults);
    }));
    listing.finish();
    for (const auto& fault : faults) fmt::print(stderr, "warning: {}\n", ctl::printable(fault));
    return {};
  }

  Stretch stretch_;
};

class Show : public Browse {
  using Browse::Browse;

  Usage usage() override {
    return {.words = collection_.word + " show",
            .summary = summary_,
            .flags = {name_argument(name_, "Which one")},
            .examples = {fmt::format("penctl {} show NAME --json", collection_.word)}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const Json item, api.get(collection_.path_of(name_)));
    context.json ? print_json(item) : print_details(item, keys_);
    return {};
  }

  std::string name_;
};

class Remove : public Browse {
  using Browse::Browse;

  Usage usage() override {
    return {.words = collection_.word + " rm",
            .summary = summary_,
            .flags = {name_argument(name_, "Which one")},
            .examples = {fmt::format("penctl {} rm NAME", collection_.word)}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    return api.remove(collection_.path_of(name_));
  }

  std::string name_;
};

}  // namespace

Result<> for_each_page(const client::ApiClient& api, const Collection& collection, Stretch stretch,
                       const std::function<void(const Json&)>& take) {
  for (std::uint64_t left = stretch.limit.value_or(UINT64_MAX); left != 0;) {
    const std::string query =
        fmt::format("?limit={}&after={}", std::min(left, kPage), client::escaped(stretch.after));
    TRY_ASSIGN(const Json reply, api.get(collection.path() + (collection.is_paged ? query : "")));
    take(reply.at(collection.key));
    const Json next = reply.value("next", Json{});
    if (!next.is_string()) break;
    stretch.after = next;
    left -= reply.at(collection.key).size();
  }
  return {};
}

std::unique_ptr<Command> make_list(Collection collection, std::string summary,
                                   std::vector<std::string> columns) {
  return std::make_unique<List>(std::move(collection), std::move(summary), std::move(columns));
}

std::unique_ptr<Command> make_show(Collection collection, std::string summary,
                                   std::vector<std::string> rows) {
  return std::make_unique<Show>(std::move(collection), std::move(summary), std::move(rows));
}

std::unique_ptr<Command> make_remove(Collection collection, std::string summary) {
  return std::make_unique<Remove>(std::move(collection), std::move(summary),
                                  std::vector<std::string>{});
}

}  // namespace penstock::penctl
