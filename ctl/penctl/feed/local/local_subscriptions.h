#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ctl/penctl/feed/query.h"
#include "matcher/selection.h"

namespace penstock::penctl {

/// What `scan` selects by. Each subscription is the target at its position.
class LocalSubscriptions {
 public:
  explicit LocalSubscriptions(const Query& only) : rows_{{.query = only}} {}
  /// `defaults` has the options of the rows that give none.
  static Result<LocalSubscriptions> read(const std::string& path, const Query& defaults);

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] const std::string& name(std::size_t position) const { return rows_[position].name; }

  /// With all of them in force.
  [[nodiscard]] Result<std::unique_ptr<matcher::Selection>> select(
      const schemas::Schema& schema) const;

 private:
  struct Row {
    std::string name;
    std::size_t line = 0;
    Query query;
  };

  LocalSubscriptions() = default;

  std::string path_;  ///< empty unless they are a file's
  std::vector<Row> rows_;
};

}  // namespace penstock::penctl
