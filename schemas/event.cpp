#include "schemas/event.h"

namespace penstock::schemas {
namespace {

struct Found {
  SourceId source;
  ndr::Value value;
};

bool is_there(const Source& source, const ndr::Value& owner) {
  if (source.branch != nullptr) {
    const auto label = static_cast<std::int64_t>(owner.member(*source.discriminator).integer());
    if (!ndr::chooses(*source.branch, label)) return false;
  }
  return owner.has(*source.member);
}

std::optional<Found> find_in(const Binding& binding, const Found& parent, const Route& route,
                             const Path& path) {
  for (const SourceId id : route.sources) {
    const Source& source = binding.sources[id];
    if (source.parent != parent.source) continue;
    if (source.member == nullptr) {
      const std::size_t index = path.indices[route.dimension];
      if (index < parent.value.length()) return Found{id, parent.value.element(index)};
    } else if (is_there(source, parent.value)) {
      return Found{id, parent.value.member(*source.member)};
    }
  }
  return std::nullopt;
}

[[gnu::noinline]] std::optional<Found> find(const Event& event, FieldId field, const Path& path) {
  const Binding& binding = event.binding();
  const Route& route = binding.routes[field];
  if (route.parent != kNoField) {
    const std::optional<Found> parent = find(event, route.parent, path);
    return parent ? find_in(binding, *parent, route, path) : std::nullopt;
  }
  const SourceId id = event.layout->sources[field];
  if (id == kNoSource) return std::nullopt;
  const ndr::Value root{event.format(), event.bytes};
  if (id == kVaryingSource) return find_in(binding, {kNoSource, root}, route, path);
  return Found{id, root.member(*binding.sources[id].member)};
}

[[gnu::noinline]] std::optional<Int128> find_integer(const Event& event, const Path& path) {
  const std::optional<Found> found = find(event, path.field, path);
  if (!found) return std::nullopt;
  const bool is_length = event.binding().sources[found->source].is_length;
  return is_length ? Int128{found->value.length()} : found->value.integer();
}

/// What the layout alone says of a field, which spares most events a search.
SourceId settled_source(const Layout& layout, FieldId field) {
  return field < layout.sources.size() ? layout.sources[field] : kVaryingSource;
}

}  // namespace

bool Event::has(const Path& path) const {
  if (path.field == resolved) return true;
  const SourceId id = settled_source(*layout, path.field);
  return id == kVaryingSource ? find(*this, path.field, path).has_value() : id != kNoSource;
}

std::optional<Int128> Event::integer(const Path& path) const {
  const SourceId id = settled_source(*layout, path.field);
  if (id == kNoSource) return std::nullopt;
  if (id == kVaryingSource) return find_integer(*this, path);
  return binding().sources[id].slot.integer(bytes);
}

std::optional<double> Event::real(const Path& path) const {
  const std::optional<Found> found = find(*this, path.field, path);
  return found ? std::optional{found->value.real()} : std::nullopt;
}

std::optional<std::string_view> Event::text(const Path& path) const {
  if (path.field == resolved) return without_padding(text_of(resolved_text));
  const std::optional<Found> found = find(*this, path.field, path);
  return found ? std::optional{found->value.text()} : std::nullopt;
}

std::optional<std::string_view> Event::looked_up() const {
  if (resolved == kNoField || find(*this, resolved, {resolved})) return std::nullopt;
  return text({resolved});
}

}  // namespace penstock::schemas
