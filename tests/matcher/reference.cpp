#include "tests/matcher/reference.h"

#include <re2/re2.h>

#include <deque>
#include <map>

#include "matcher/language/parser.h"
#include "tests/support/must.h"

namespace penstock::matcher {

using schemas::Event;
using schemas::Role;

struct Reference::Compiled {
  Filter filter;
  std::deque<RE2> regexes;
};

class Reference::Moment final : public Surroundings {
 public:
  Moment(const Compiled& compiled, std::span<const Event> events, std::size_t position)
      : compiled_{compiled}, schema_{*compiled.filter.schema}, events_{events}, now_{position} {}

  [[nodiscard]] Truth truth(NodeId node, Sight sight = Sight::kAll) const {
    return evaluate(compiled_.filter, node, events_[now_], *this, sight);
  }

 private:
  [[nodiscard]] bool matches(std::size_t regex, std::string_view text) const override {
    return RE2::PartialMatch({text.data(), text.size()}, compiled_.regexes[regex]);
  }

  [[nodiscard]] std::optional<Key> recalled(RecallId id) const override {
    const Recall& recall = compiled_.filter.recalls[id];
    if (recall.kind == Recall::Kind::kHistory) return earlier(recall);
    return recall.kind == Recall::Kind::kOrder ? of_order(recall.path) : count(recall);
  }

  [[nodiscard]] std::optional<Key> value(std::size_t position, const schemas::Path& path) const {
    return read_key(schema_.fields[path.field], path, events_[position]);
  }

  [[nodiscard]] bool has_same_key(std::size_t position) const {
    for (schemas::FieldId id = 0; id < static_cast<schemas::FieldId>(schema_.fields.size()); ++id) {
      if (schema_.fields[id].is_key && value(position, {id}) != value(now_, {id})) return false;
    }
    return true;
  }

  [[nodiscard]] std::optional<Key> earlier(const Recall& recall) const {
    if (!value(now_, recall.path)) return std::nullopt;
    unsigned steps = 0;
    for (std::size_t at = now_; at-- > 0;) {
      if (has_same_key(at) && value(at, recall.path) && ++steps == recall.steps)
        return value(at, recall.path);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Key> count(const Recall& recall) const {
    if (!value(now_, {schema_.time})) return std::nullopt;
    std::vector<Key> times;
    Key latest = 0;
    for (std::size_t at = 0; at <= now_; ++at) {
      const std::optional<Key> time = value(at, {schema_.time});
      if (!time || !has_same_key(at)) continue;
      latest = std::max(latest, *time);
      if (Moment{compiled_, events_, at}.truth(recall.condition) == Truth::kTrue)
        times.push_back(latest);
    }
    const Int128 tick = schema_.fields[schema_.time].tick.count();
    return std::ranges::count_if(
        times, [&](Key time) { return (latest - time) * tick < recall.window.count(); });
  }

  [[nodiscard]] std::optional<Key> of_order(const schemas::Path& path) const {
    struct Order {
      Key left = 0;
      std::optional<Key> field;
    };
    const auto& [name, id, quantity, successor] = schema_.life_cycle.value();
    std::map<std::optional<Key>, Order> open;
    for (std::size_t at = 0; at < now_; ++at) {
      const Role role = events_[at].layout->role;
      const std::optional<Key> own = value(at, {id});
      const Key amount = value(at, {quantity}).value_or(0);
      if (role == Role::kOpens) open[own] = {amount, value(at, path)};
      if (!schemas::refers_to_order(role)) continue;
      auto order = open.extract(own);
      if (role == Role::kReplaces) open.erase(value(at, {successor}));
      if (order.empty() || role == Role::kCloses) continue;
      const auto [left, field] = order.mapped();
      if (role == Role::kReplaces)
        open[value(at, {successor})] = {amount, value(at, path) ? value(at, path) : field};
      if (role == Role::kReduces && amount < left) open[own] = {left - amount, field};
    }
    const auto found = open.find(value(now_, {id}));
    if (!schemas::refers_to_order(events_[now_].layout->role) || found == open.end())
      return std::nullopt;
    if (path.field == id) return found->first;
    return path.field == quantity ? found->second.left : found->second.field;
  }

  const Compiled& compiled_;
  const schemas::Schema& schema_;
  std::span<const Event> events_;
  std::size_t now_;
};

Reference::Reference(const schemas::Schema& schema, std::string_view text)
    : compiled_{std::make_unique<Compiled>(Compiled{must(parse(schema, text))})} {
  for (const std::string& regex : compiled_->filter.regexes)
    compiled_->regexes.emplace_back(regex, RE2::Latin1);
}

Reference::Reference(Reference&&) noexcept = default;
Reference& Reference::operator=(Reference&&) noexcept = default;
Reference::~Reference() = default;

Truth Reference::truth(std::span<const Event> events, std::size_t position) const {
  return Moment{*compiled_, events, position}.truth(compiled_->filter.root);
}

bool Reference::passes(std::span<const Event> events, std::size_t position,
                       bool include_status) const {
  if (!include_status || events[position].layout->role != Role::kStatus)
    return truth(events, position) == Truth::kTrue;
  return Moment{*compiled_, events, position}.truth(compiled_->filter.root, Sight::kIdentity) !=
         Truth::kFalse;
}

}  // namespace penstock::matcher
