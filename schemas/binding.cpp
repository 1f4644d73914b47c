#include "schemas/binding.h"

#include <algorithm>
#include <span>

#include "schemas/ndr/check.h"
#include "schemas/ndr/description/pairing.h"
#include "schemas/ndr/description/traits.h"
#include "schemas/schema.h"

namespace penstock::schemas {
namespace {

const ndr::Member* member_named(const ndr::Type& owner, std::string_view name) {
  const auto found = std::ranges::find(owner.members, name, &ndr::Member::name);
  return found == owner.members.end() ? nullptr : &*found;
}

/// Pairs the sender's members with the schema's, as conversion does.
class SourceFinder {
 public:
  SourceFinder(const Schema& schema, Binding& binding)
      : schema_{schema}, from_{*binding.format}, to_{*schema.format}, binding_{binding} {}

  void add_members(ndr::StructPair pair, FieldId owner, SourceId parent) {
    for (const ndr::Member& target : pair.to.members) {
      const FieldId field = schema_.find(target.name, owner).value();
      Source source{.parent = parent,
                    .is_length = &from_ != &to_ && ndr::is_length(to_, pair.to, target)};
      if (target.branch) {
        source.branch = &*target.branch;
        source.discriminator =
            member_named(pair.from, pair.to.members[target.branch->discriminator].name);
      }
      for (const ndr::Member* member :
           source.is_length ? sequences_counted_by(pair, target) : pair.sources_of(target)) {
        source.member = member;
        source.type = &from_.type(member->type);
        if (owner == kNoField) source.slot = slot_at(member->offset, source, from_.byte_order());
        add(field, source, to_.type(target.type));
      }
    }
  }

 private:
  void add(FieldId field, const Source& source, const ndr::Type& wanted) {
    const auto id = static_cast<SourceId>(binding_.sources.size());
    binding_.sources.push_back(source);
    binding_.routes[field].sources.push_back(id);
    const Field& about = schema_.fields[field];
    if (about.has_elements()) {
      add(about.parts.front(), {.parent = id, .type = &from_.type(source.type->element)},
          to_.type(wanted.element));
    } else if (about.kind == Field::Kind::kStruct && !about.is_mixed) {
      add_members({*source.type, wanted}, field, id);
    }
  }

  [[nodiscard]] std::vector<const ndr::Member*> sequences_counted_by(
      ndr::StructPair pair, const ndr::Member& length) const {
    for (const ndr::Member* sequence : ndr::sequences_counted_at(to_, pair.to, length.offset)) {
      if (ndr::are_exclusive(*sequence, length)) continue;
      if (auto sent = pair.sources_of(*sequence); !sent.empty()) return sent;
    }
    return {};
  }

  const Schema& schema_;
  const ndr::Format& from_;
  const ndr::Format& to_;
  Binding& binding_;
};

Presence both(Presence a, Presence b) {
  return a == Presence::kAbsent || b == Presence::kAbsent ? Presence::kAbsent : std::max(a, b);
}

/// Works out which of the sender's members are there when the tag has one of some values.
class LayoutMaker {
 public:
  LayoutMaker(const Schema& schema, const Binding& binding, const ndr::Member* tag,
              ndr::Branch tags)
      : schema_{schema}, binding_{binding}, tag_{tag}, tags_{std::move(tags)} {}

  [[nodiscard]] Layout whole(Role role) const {
    const ndr::Type& root = binding_.format->root();
    Layout layout{.binding = &binding_, .role = role, .size = root.size};
    if (binding_.format->is_flat()) {
      const auto is_branch = [](const ndr::Member& member) { return member.branch.has_value(); };
      const bool may_end_early = std::ranges::any_of(root.members, is_branch);
      layout.size = may_end_early ? end_of_certain(root.size) : root.size;
      layout.sure_size = may_end_early ? end_of_possible() : root.size;
    }
    return finish(std::move(layout), false);
  }

  /// The longest layout of fewer than `size` bytes, if that still reaches the tag.
  [[nodiscard]] std::optional<Layout> cut_below(std::uint32_t size) const {
    const std::uint32_t end = end_of_certain(size - 1);
    if (end < end_of(*tag_)) return std::nullopt;
    return finish({.binding = &binding_, .size = end, .sure_size = end}, true);
  }

 private:
  [[nodiscard]] Layout finish(Layout layout, bool is_cut) const {
    for (std::size_t field = 0; field < schema_.top_field_count; ++field) {
      SourceId id = source_of(binding_.routes[field]);
      if (is_cut && id != kNoSource &&
          (id == kVaryingSource || end_of(*binding_.sources[id].member) > layout.size)) {
        id = kNoSource;
      }
      layout.sources.push_back(id);
    }
    if (const auto& lookup = schema_.lookup) {
      layout.looked_up = layout.slot({lookup->field});
      layout.lookup_key = layout.slot({lookup->by});
    }
    if (const auto& cycle = schema_.life_cycle) {
      layout.id = layout.slot({cycle->id});
      layout.quantity = layout.slot({cycle->quantity});
      layout.successor = layout.slot({cycle->successor});
    }
    return layout;
  }

  [[nodiscard]] SourceId source_of(const Route& route) const {
    for (const SourceId id : route.sources) {
      const Source& source = binding_.sources[id];
      Presence found = presence(*source.member);
      if (source.branch != nullptr) {
        found = both(found, presence(*source.branch, *source.discriminator));
      }
      if (found == Presence::kAbsent) continue;
      return found == Presence::kPresent && !source.is_length ? id : kVaryingSource;
    }
    return kNoSource;
  }

  [[nodiscard]] Presence presence(const ndr::Member& member) const {
    const Presence own = member.presence ? Presence::kVaries : Presence::kPresent;
    if (!member.branch) return own;
    const ndr::Type& root = binding_.format->root();
    return both(own, presence(*member.branch, root.members[member.branch->discriminator]));
  }

  [[nodiscard]] Presence presence(const ndr::Branch& branch,
                                  const ndr::Member& discriminator) const {
    if (&discriminator != tag_) return Presence::kVaries;
    if (!ndr::can_coincide(tags_, branch)) return Presence::kAbsent;
    const ndr::Branch others{.labels = branch.labels, .is_default = !branch.is_default};
    return ndr::can_coincide(tags_, others) ? Presence::kVaries : Presence::kPresent;
  }

  [[nodiscard]] std::uint32_t end_of(const ndr::Member& member) const {
    return ndr::end_of(*binding_.format, member);
  }

  /// Where the members that are sure to be there end, leaving out those past `limit`.
  [[nodiscard]] std::uint32_t end_of_certain(std::uint32_t limit) const {
    std::uint32_t end = 0;
    for (const ndr::Member& member : binding_.format->root().members) {
      if (presence(member) != Presence::kPresent || end_of(member) > limit) continue;
      end = std::max(end, end_of(member));
    }
    return end;
  }

  [[nodiscard]] std::uint32_t end_of_possible() const {
    std::uint32_t end = 0;
    for (const ndr::Member& member : binding_.format->root().members) {
      if (presence(member) != Presence::kAbsent) end = std::max(end, end_of(member));
    }
    return end;
  }

  const Schema& schema_;
  const Binding& binding_;
  const ndr::Member* tag_;
  ndr::Branch tags_;
};

/// Numbers that no other binding of the channel gives its layouts.
std::size_t first_index(const Schema& schema, std::size_t number) {
  if (number == 0) return 0;
  return schema.declared->layouts.size() + (number - 1) * (schema.message_types.size() + 1);
}

}  // namespace

Binding::Binding(const Schema& schema, ndr::FormatPtr sender, std::size_t its_number)
    : format{std::move(sender)}, number{its_number}, schema_format_{schema.format} {
  for (const Field& field : schema.fields) {
    routes.push_back({.parent = field.parent, .dimension = field.index_count - 1});
  }
  SourceFinder{schema, *this}.add_members({format->root(), schema.format->root()}, kNoField,
                                          kNoSource);
  if (schema.discriminator != kNoField) {
    tag_ = member_named(format->root(), schema.fields[schema.discriminator].name);
    tag_size_ = format->type(tag_->type).size;
  }

  for (const MessageType& type : schema.message_types) {
    for (const std::int64_t label : type.labels) layout_by_label_.emplace(label, layouts.size());
    layouts.push_back(LayoutMaker{schema, *this, tag_, {.labels = type.labels}}.whole(type.role));
  }
  ndr::Branch unlisted{.is_default = true};
  for (const auto& [label, layout] : layout_by_label_) unlisted.labels.push_back(label);
  const LayoutMaker other{schema, *this, tag_, std::move(unlisted)};
  other_ = layouts.size();
  layouts.push_back(other.whole(schema.default_role.value_or(Role::kPlain)));
  if (number == 0 && tag_ != nullptr && format->is_flat() && !schema.default_role) {
    while (auto shorter = other.cut_below(layouts.back().size)) {
      layouts.push_back(std::move(*shorter));
    }
  }
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    layouts[i].index = static_cast<std::uint32_t>(first_index(schema, number) + i);
  }
  make_shortcut(schema);
}

void Binding::make_shortcut(const Schema& schema) {
  shortcut.layouts.fill(&layouts[other_]);
  if (tag_ != nullptr) {
    if (tag_size_ != 1) return;
    shortcut.tag_offset = tag_->offset;
    std::vector<std::byte> start(tag_->offset + 1);
    for (std::size_t tag = 0; tag < shortcut.layouts.size(); ++tag) {
      start.back() = static_cast<std::byte>(tag);
      const Int128 label = ndr::Value{*format, start}.member(*tag_).integer();
      shortcut.layouts.at(tag) = layout_by_label(static_cast<std::int64_t>(label));
    }
  }
  if (schema.lookup) {
    const SourceId id = layouts[other_].sources[schema.lookup->by];
    if (id == kVaryingSource || id == kNoSource || sources[id].member->bit_count != 0) return;
    const bool is_wide = sources[id].type->size == sizeof shortcut.key_mask;
    shortcut.key_offset = sources[id].member->offset;
    shortcut.key_turn = is_wide && format->byte_order() == std::endian::big ? 8 : 0;
    shortcut.key_mask = is_wide ? 0xFFFF : 0xFF;
  }
  const auto reach = static_cast<std::uint32_t>(
      std::max(shortcut.key_offset + sizeof shortcut.key_mask, sizeof(std::uint64_t)));
  for (Layout& layout : layouts) {
    // Comparing a narrower value with the last would not show that it had been cut short.
    const Slot& text = layout.looked_up;
    if (text.presence == Presence::kAbsent ||
        (text.type != nullptr && text.type->size == schema.fields[schema.lookup->field].size)) {
      layout.shortcut_size = std::max(layout.sure_size, reach);
    }
  }
}

const Layout* Binding::declared_layout(Bytes start) const {
  const Layout* layout = layout_by_tag(start);
  return tag_ != nullptr && layout == &layouts[other_] ? nullptr : layout;
}

const Layout* Binding::layout_of(Bytes event) const {
  const Layout* layout = layout_by_tag(event);
  if (layout == nullptr || event.size() >= layout->sure_size || ndr::check(*format, event)) {
    return layout;
  }
  if (layout != &layouts[other_]) return nullptr;
  const auto shorter = std::span{layouts}.subspan(other_ + 1);
  const auto found =
      std::ranges::find_if(shorter, [&](const Layout& each) { return each.size <= event.size(); });
  return found == shorter.end() ? nullptr : &*found;
}

const Layout* Binding::layout_by_tag(Bytes start) const {
  if (tag_ == nullptr) return &layouts[other_];
  if (start.size() < tag_->offset + tag_size_) return nullptr;
  if (tag_size_ == 1) return shortcut.layouts[static_cast<std::uint8_t>(start[tag_->offset])];
  const Int128 label = ndr::Value{*format, start}.member(*tag_).integer();
  return layout_by_label(static_cast<std::int64_t>(label));
}

const Layout* Binding::layout_by_label(std::int64_t label) const {
  const auto found = layout_by_label_.find(label);
  return &layouts[found == layout_by_label_.end() ? other_ : found->second];
}

}  // namespace penstock::schemas
