#include "ctl/penctl/feed/local/local_subscriptions.h"

#include <absl/container/flat_hash_map.h>

#include "ctl/penctl/csv/subscription_rows.h"
#include "plant/plant.h"

namespace penstock::penctl {

Result<LocalSubscriptions> LocalSubscriptions::read(const std::string& path,
                                                    const Query& defaults) {
  LocalSubscriptions all;
  all.path_ = path;
  absl::flat_hash_map<std::string, std::size_t> line_of_name;
  TRY(csv::read(
      path, csv::subscription_columns(false), [&](std::size_t line, auto cells) -> Result<> {
        const std::string& name = cells[csv::kName];
        if (name.empty()) return fail("the 'name' is empty");
        if (all.size() == plant::kMaxSubscriptions)
          return fail("the limit is {} subscriptions", plant::kMaxSubscriptions);
        const auto [earlier, is_new] = line_of_name.try_emplace(name, line);
        if (!is_new) return fail("the name '{:.64}' is also on line {}", name, earlier->second);
        TRY_ASSIGN(const bool with_status, csv::includes_status(cells));
        all.rows_.push_back(
            {name,
             line,
             {.filter = cells[csv::kFilter],
              .follow = cells[csv::kFollow].empty() ? defaults.follow : cells[csv::kFollow],
              .include_status = with_status || defaults.include_status}});
        return {};
      }));
  if (all.rows_.empty()) return fail("{} has a header, but no rows", path);
  return all;
}

Result<std::unique_ptr<matcher::Selection>> LocalSubscriptions::select(
    const schemas::Schema& schema) const {
  auto selection =
      std::make_unique<matcher::Selection>(schema, matcher::Selection::Settings{.targets = size()});
  std::vector<matcher::Selection::Request> requests;
  requests.reserve(size());
  for (const Row& row : rows_) {
    const auto target = static_cast<matcher::TargetId>(requests.size());
    requests.push_back({row.query.filter, row.query.options(), target});
    if (!row.query.follow.empty()) selection->open(target, true);
  }
  if (const auto added = selection->add(requests); !added) {
    const auto& [position, error] = added.error();
    return path_.empty() ? Failure{error}
                         : fail("{}: line {}: {}", path_, rows_[position].line, error.message);
  }
  selection->commit_now();
  return selection;
}

}  // namespace penstock::penctl
