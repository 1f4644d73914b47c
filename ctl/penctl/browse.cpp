#include "ctl/penctl/browse.h"

#include <nlohmann/json.hpp>
#include <set>

#include "ctl/penctl/output.h"
#include "ctl/printable.h"

namespace penstock::penctl {
namespace {

void warn_of_faults(const Json& items) {
  std::set<std::string> faults;
  for (const Json& item : items) {
    if (const Json fault = item.value("fault", Json{}); fault.is_string()) faults.insert(fault);
  }
  for (const auto& fault : faults) fmt::print(stderr, "warning: {}\n", ctl::printable(fault));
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
    return {.words = collection_.word + " ls",
            .summary = summary_,
            .examples = {fmt::format("penctl {} ls --json", collection_.word)}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const Json reply, api.get(collection_.path()));
    const Json& items = reply.at(collection_.key);
    context.json ? print_json(items) : print_listing(items, keys_);
    warn_of_faults(items);
    return {};
  }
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
