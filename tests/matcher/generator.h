#pragma once

#include <fmt/core.h>

#include <random>
#include <string>
#include <utility>
#include <vector>

#include "matcher/language/key.h"
#include "schemas/catalog.h"
#include "tests/support/events.h"
#include "tests/support/must.h"

namespace penstock::matcher {

using schemas::Field;
using schemas::Schema;

/// All that ITCH is not: little-endian, signed, padded, shorter than a word, and with long text.
inline const Schema& odd_schema() {
  static const schemas::SchemaPtr schema = must(schemas::open_schema("Odd", R"(
    struct Small { int8 tiny; };
    struct Large { int8 tiny; @decimal(2) int64 money; char name[3]; char note[12];
                   @time(ms) int64 when; @bytes(3) int32 odd; };
    struct Other { uint64 huge; @decimal(2) int16 money; char name[5]; };
    union Body switch (char) { case 'a': @status Small small; case 'b': Large large;
                               case 'c': case 'd': @status Other other; };
    @lookup(field = name, by = id)
    struct Odd { @key octet id; char type; @switch(type) Body body; };)"));
  return *schema;
}

/// Draws filters and events from the same few values, so that they often meet at the edges.
class Generator {
 public:
  /// What filters may have besides comparisons.
  struct Extras {
    bool patterns = false;
    bool recalls = false;
  };

  Generator(const Schema& schema, std::vector<std::string_view> fields, unsigned seed,
            Extras extras)
      : schema_{schema},
        fields_{std::move(fields)},
        extras_{extras},
        random_{seed},
        spread_{3U << below(extras.recalls ? 3 : 10)} {}

  std::string filter() {
    // Many begin with an equality, as real ones do, which gives the trie something to branch on.
    std::string text;
    for (std::size_t i = 0; i < 2 && below(3) != 0; ++i) text += atom(field(i), "==") + " && ";
    return text + condition(below(4));
  }

  std::string event() {
    const schemas::Layout& layout =
        schema_.declared->layouts[below(schema_.declared->layouts.size())];
    const bool is_known = layout.index < schema_.message_types.size();
    std::string bytes = support::encode(schema_, is_known ? tags(layout.index).back() : 'z', {});
    for (schemas::FieldId id = 0; id < schema_.top_field_count; ++id) {
      const Field& about = schema_.fields[id];
      if (id == schema_.discriminator || layout.sources[id] == schemas::kNoSource) continue;
      if (about.kind == Field::Kind::kText) {
        support::set_field(schema_, bytes, {about.name, text() + std::string(below(2), '\0')});
      } else {
        support::set_field(schema_, bytes, {about.name, integer(about)});
      }
    }
    return bytes.substr(0, layout.size) + std::string(below(3), 'x');
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }

 private:
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  [[nodiscard]] std::string tags(std::size_t type) const {
    return schema_.tags_of(schema_.message_types[type]);
  }

  [[nodiscard]] const Field& field(std::size_t i) const {
    return schema_.fields[schema_.find(fields_[i]).value()];
  }

  std::string condition(std::size_t depth) {
    if (depth == 0) {
      return atom(field(below(fields_.size())),
                  one_of({"==", "!=", "<", "<=", ">", ">=", "in", "not in", "between", "has"}));
    }
    if (below(5) == 0) return "!(" + condition(depth - 1) + ")";
    const char* joint = one_of({" && ", " || "});
    std::string text = condition(depth - 1);
    for (std::size_t more = 1 + below(3); more > 0; --more) text += joint + condition(below(depth));
    return "(" + text + ")";
  }

  std::string atom(const Field& about, std::string_view test) {
    if (extras_.patterns && about.kind == Field::Kind::kText && below(2) == 0)
      return about.name + pattern();
    if (extras_.recalls && below(8) == 0) return fmt::format("changed({})", about.name);
    if (extras_.recalls && below(8) == 0 && !std::exchange(is_in_count_, true)) {
      const std::string counted = atom(about, test);
      is_in_count_ = false;
      return fmt::format("count({}, {}h) {} {}", counted, 1 + below(3), one_of({"<", "==", ">="}),
                         below(9));
    }
    const std::string name = extras_.recalls ? recalled(about) : about.name;
    if (test == "has") return fmt::format("has({})", name);
    const bool is_sum =
        about.kind != Field::Kind::kText && about.tick.count() == 0 && below(8) == 0;
    const std::string left = name + (is_sum ? one_of({" * 2", " % 3", " / 0", " - 1.5"}) : "");
    std::string right = literal(about);
    if (test == "between") right += " and " + literal(about);
    if (test.ends_with("in")) {
      for (std::size_t more = below(6); more > 0; --more) right += ", " + literal(about);
      right = "(" + right + ")";
    }
    return fmt::format("{} {} {}", left, test, right);
  }

  std::string recalled(const Field& about) {
    const bool orders_have_it = schema_.life_cycle && about.name != "match";
    if (orders_have_it && below(3) == 0) return "order." + about.name;
    if (about.size > sizeof(Key) || below(2) == 0) return about.name;
    return about.name + one_of({"{0}", "{1}", "{2}", "{0..2}", "{1..2}", "{7}", "{8}", "{33}"});
  }

  std::string pattern() {
    if (below(3) == 0)
      return fmt::format(" like '{}{}'", text(), one_of({"%", "_", "%1", "_%", ""}));
    if (below(4) == 0) return fmt::format(" like '{}'", one_of({"%", "%A", "_", "%B%H", "%.%"}));
    if (below(4) == 0)
      return fmt::format(" matches '{}'", one_of({"A+$", "^S", "[0-4]$", ".*", "^.{2}$", "A|B"}));
    return fmt::format(" under '{}{}'", one_of({"A", "*", "B"}),
                       one_of({"", ".*", ".>", ".B", ".*.C", ".B.>"}));
  }

  std::string literal(const Field& about) {
    if (about.name == "type") {
      return fmt::format("'{}'", tags(below(schema_.message_types.size()))[0]);
    }
    if (about.kind == Field::Kind::kText) return "'" + text() + "'";
    if (about.tick.count() != 0 && below(2) == 0) return fmt::format("{}:00:00", below(25));
    if (below(20) == 0) return one_of({"18446744073709551615", "1e30", "-1e30", "4294967295"});
    return fmt::format("{}{}e-{}", integer(about), one_of({"", "", "", ".5"}), about.decimals);
  }

  std::int64_t integer(const Field& about) {
    if (below(16) == 0) return one_of<std::int64_t>({-1, INT64_MIN, INT64_MAX, 1 << 30});
    const auto small = static_cast<std::int64_t>(below(spread_));
    const std::int64_t value = about.kind == Field::Kind::kSigned ? small - spread_ / 2 : small;
    return about.tick.count() == 0 ? value : value * (std::chrono::hours{1} / about.tick);
  }

  std::string text() {
    if (below(2) == 0) return fmt::format("S{}", below(spread_));
    if (extras_.patterns && below(2) == 0)
      return one_of({"A.B", "A.B.C", "B.*", "A.>", "A.", "B.B.C"});
    return one_of({"", "A", "AA", "A A", "B", "S", "ABCDEFGH", "ABCDEFGHI", "\xC3\xA9", " A"});
  }

  const Schema& schema_;
  std::vector<std::string_view> fields_;
  Extras extras_;
  std::mt19937_64 random_;
  unsigned spread_;
  bool is_in_count_ = false;
};

}  // namespace penstock::matcher
