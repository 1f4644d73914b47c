#include "matcher/memory/keys.h"

#include "matcher/language/key.h"

namespace penstock::matcher {
namespace {

using schemas::Field;
using schemas::FieldId;

std::vector<FieldId> key_fields(const schemas::Schema& schema) {
  std::vector<FieldId> ids;
  for (std::size_t id = 0; id < schema.fields.size(); ++id) {
    const Field& field = schema.fields[id];
    const bool is_part = field.parent != schemas::kNoField && schema.fields[field.parent].is_key;
    if (field.is_key && !is_part) ids.push_back(static_cast<FieldId>(id));
  }
  return ids;
}

bool is_word(const Field& field) { return field.parts.empty() && !holds_words(field); }

Digest as_name(std::optional<Key> value) { return {value.value_or(0), value ? 1U : 0U}; }

}  // namespace

KeyNames::KeyNames(const schemas::Schema& schema)
    : schema_{schema},
      fields_{key_fields(schema)},
      is_one_word_{fields_.size() == 1 && is_word(schema.fields[fields_[0]])} {}

Digest KeyNames::of(const schemas::Event& event) const {
  if (is_one_word_) return as_name(read_key(schema_.fields[fields_[0]], {fields_[0]}, event));
  Digest name{};
  for (const FieldId field : fields_) name = with_value(name, {field}, event);
  return name;
}

KeySlot Keys::of(const schemas::Event& event) {
  const Digest name = names_.of(event);
  const Slot known = table_.find(name);
  return {known != kNoSlot ? known : table_.add(name), session_};
}

void Keys::forget() {
  table_.clear();
  ++session_;
}

Digest KeyNames::with_value(Digest name, schemas::Path path, const schemas::Event& event) const {
  const Field& field = schema_.fields[path.field];
  const std::optional<Key> value = read_key(field, path, event);
  const Digest own = as_name(value);
  name = digest_of(std::as_bytes(std::span{own}), name);
  if (!value) return name;
  if (holds_words(field)) {
    return digest_of(bytes_of(read_text(field, path, event).value_or("")), name);
  }
  for (const FieldId part : field.parts) {
    path.field = part;
    if (!field.has_elements()) {
      name = with_value(name, path, event);
    } else if (field.index_count < schemas::kMaxIndices) {
      for (std::uint32_t& index = path.indices.at(field.index_count); event.has(path); ++index) {
        name = with_value(name, path, event);
      }
      name = digest_of({}, name);  // where the elements end
    }
  }
  return name;
}

}  // namespace penstock::matcher
