// Turns an IDL struct into a schema's fields and layouts.

#include <algorithm>
#include <charconv>

#include "schemas/idl.h"
#include "schemas/meaning.h"
#include "schemas/schema.h"

namespace penstock::schemas {
namespace {

using idl::Annotation;
using idl::Member;
using idl::Type;

constexpr std::size_t kWord = sizeof(std::uint64_t);

/// Gives every layout a slot for every field, and every slot its window.
void finish(Layout& layout, std::size_t field_count) {
  layout.slots.resize(field_count);
  const std::size_t last_window = std::max<std::size_t>(layout.size, kWord) - kWord;
  for (const FieldId field : layout.fields) {
    Slot& slot = layout.slots[field];
    if (slot.size > kWord) continue;
    slot.window = static_cast<std::uint16_t>(std::min<std::size_t>(slot.offset, last_window));
    slot.lead_bits = static_cast<std::uint8_t>(8 * (slot.offset - slot.window));
    slot.spare_bits = static_cast<std::uint8_t>(8 * (kWord - slot.size));
    slot.mask = ~std::uint64_t{0} << slot.spare_bits;
  }
}

class LayoutBuilder {
 public:
  explicit LayoutBuilder(idl::Source source) : source_{source} {}

  Result<Schema> build(const Type& type) {
    schema_.name = type.name;
    is_packed_ = idl::find(type.annotations, "packed") != nullptr;
    if (idl::find(type.annotations, "big_endian") != nullptr) schema_.byte_order = std::endian::big;

    std::span members{type.members};
    const bool has_union = !members.empty() && members.back().type->kind == Type::Kind::kUnion;
    Layout common;
    for (const Member& member : members.first(members.size() - (has_union ? 1 : 0))) {
      TRY(append(common, member));
      if (idl::find(member.annotations, "key") != nullptr) schema_.key = common.fields.back();
    }
    if (has_union) TRY(add_branches(common, members.back()));
    add_common_layouts(std::move(common));

    for (std::size_t i = 0; i < schema_.layouts.size(); ++i) {
      schema_.layouts[i].index = static_cast<std::uint16_t>(i);
      finish(schema_.layouts[i], schema_.fields.size());
    }
    TRY(add_meaning(schema_, type, source_));
    return std::move(schema_);
  }

 private:
  Result<> add_branches(const Layout& common, const Member& choice) {
    const Annotation* chooser = idl::find(choice.annotations, "switch");
    const auto tag = chooser != nullptr ? schema_.find(chooser->argument()) : std::nullopt;
    if (!tag || schema_.fields[*tag].kind != Field::Kind::kText || common.slots[*tag].size != 1) {
      return source_.mistake(choice.range, "a union needs @switch(FIELD), naming an earlier char");
    }
    schema_.discriminator = *tag;
    schema_.discriminator_offset = common.slots[*tag].offset;
    schema_.branch_count = choice.type->members.size();
    schema_.layout_by_tag.fill(static_cast<std::uint16_t>(schema_.branch_count));
    for (const Member& branch : choice.type->members) TRY(add_branch(common, branch));
    return {};
  }

  Result<> add_branch(Layout layout, const Member& branch) {
    layout.name = branch.name;
    layout.tags = branch.labels;
    const bool is_struct = branch.type->kind == Type::Kind::kStruct && branch.count == 1;
    for (const Member& member :
         is_struct ? std::span{branch.type->members} : std::span{&branch, 1}) {
      TRY(append(layout, member));
    }
    for (const char label : branch.labels) {
      std::uint16_t& chosen = schema_.layout_by_tag[static_cast<std::uint8_t>(label)];
      if (chosen != schema_.branch_count) {
        return source_.mistake(branch.range, fmt::format("case '{}' appears twice", label));
      }
      chosen = static_cast<std::uint16_t>(schema_.layouts.size());
    }
    schema_.layouts.push_back(std::move(layout));
    return {};
  }

  /// An event of an unknown type may end anywhere after its discriminator.
  void add_common_layouts(Layout common) {
    schema_.layouts.push_back(common);
    while (schema_.discriminator != kNoField && common.fields.back() != schema_.discriminator) {
      common.slots[common.fields.back()] = {};
      common.fields.pop_back();
      const Slot& last = common.slots[common.fields.back()];
      common.size = static_cast<std::uint16_t>(last.offset + last.size);
      schema_.layouts.push_back(common);
    }
  }

  Result<> append(Layout& layout, const Member& member) {
    TRY_ASSIGN(const Field field, describe(member));
    TRY_ASSIGN(const FieldId id, merge(field, member.range));
    layout.slots.resize(schema_.fields.size());
    if (layout.has(id)) {
      return source_.mistake(member.range, fmt::format("'{}' appears twice", member.name));
    }
    const std::size_t alignment = is_packed_ ? 1 : member.type->size;
    const std::size_t offset = (layout.size + alignment - 1) / alignment * alignment;
    if (offset + field.size > kMaxLayoutSize) {
      return source_.mistake(member.range,
                             fmt::format("a layout takes at most {} bytes", kMaxLayoutSize));
    }
    layout.fields.push_back(id);
    layout.slots[id] = {.offset = static_cast<std::uint16_t>(offset),
                        .size = static_cast<std::uint16_t>(field.size)};
    layout.size = static_cast<std::uint16_t>(offset + field.size);
    return {};
  }

  [[nodiscard]] Result<Field> describe(const Member& member) const {
    const Type& type = *member.type;
    if (type.kind == Type::Kind::kCharacter) {
      return Field{.name = member.name, .kind = Field::Kind::kText, .size = member.count};
    }
    const bool is_signed = type.kind == Type::Kind::kSigned;
    if ((!is_signed && type.kind != Type::Kind::kUnsigned) || member.count != 1) {
      return source_.mistake(
          member.range, "a field is an integer, a char or a char array; a union may come last");
    }
    Field field{.name = member.name,
                .kind = is_signed ? Field::Kind::kSigned : Field::Kind::kUnsigned,
                .size = type.size};
    if (const Annotation* width = idl::find(member.annotations, "bytes")) {
      TRY_ASSIGN(field.size, number(*width, 1, static_cast<unsigned>(type.size)));
    }
    if (const Annotation* decimal = idl::find(member.annotations, "decimal")) {
      TRY_ASSIGN(field.decimals, number(*decimal, 0, kMaxDecimals));
    }
    if (const Annotation* time = idl::find(member.annotations, "time")) {
      field.tick = parse_duration(fmt::format("1{}", time->argument())).value_or(Duration::max());
      if (field.tick > std::chrono::seconds{1} || field.decimals != 0) {
        return source_.mistake(time->range, "a time is a whole number of s, ms, us or ns");
      }
    }
    return field;
  }

  /// Branches share a field by name. Its width may differ between them, but not its meaning.
  Result<FieldId> merge(const Field& field, TextRange range) {
    const std::optional<FieldId> id = schema_.find(field.name);
    if (!id) {
      if (schema_.fields.size() == kMaxFields) {
        return source_.mistake(range, fmt::format("a schema has at most {} fields", kMaxFields));
      }
      schema_.fields.push_back(field);
      return static_cast<FieldId>(schema_.fields.size() - 1);
    }
    Field& known = schema_.fields[*id];
    if (known.kind != field.kind || known.decimals != field.decimals || known.tick != field.tick) {
      return source_.mistake(range, fmt::format("'{}' has another type elsewhere", field.name));
    }
    known.size = std::max(known.size, field.size);
    return *id;
  }

  [[nodiscard]] Result<unsigned> number(const Annotation& annotation, unsigned least,
                                        unsigned most) const {
    const std::string_view text = annotation.argument();
    unsigned value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end() || value < least || value > most) {
      return source_.mistake(annotation.range, fmt::format("@{} takes a number from {} to {}",
                                                           annotation.name, least, most));
    }
    return value;
  }

  idl::Source source_;
  Schema schema_;
  bool is_packed_ = false;
};

}  // namespace

Result<Schema> load(std::string_view idl, std::string_view file_name, std::string_view type_name) {
  const idl::Source source{.file_name = file_name, .text = idl};
  TRY_ASSIGN(const idl::Document document, idl::parse(source));
  const Type* type = document.find(type_name);
  if (type == nullptr || type->kind != Type::Kind::kStruct) {
    return fail("{} has no struct '{}'", file_name, type_name);
  }
  return LayoutBuilder{source}.build(*type);
}

}  // namespace penstock::schemas
