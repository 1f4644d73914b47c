// Random filters and events, through the index and through the reference evaluator.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <random>

#include "matcher/index/perfect_hash.h"
#include "matcher/language/parser.h"
#include "schemas/catalog.h"
#include "tests/matcher/select.h"
#include "tests/support/events.h"
#include "tests/support/must.h"

namespace penstock::matcher {
namespace {

using schemas::Field;
using schemas::Schema;

/// All that ITCH is not: little-endian, signed, padded, shorter than a word, and with long text.
const Schema& odd_schema() {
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
  Generator(const Schema& schema, std::vector<std::string_view> fields, unsigned seed)
      : schema_{schema}, fields_{std::move(fields)}, random_{seed}, spread_{3U << below(8)} {}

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
    if (test == "has") return fmt::format("has({})", about.name);
    const bool is_sum =
        about.kind != Field::Kind::kText && about.tick.count() == 0 && below(8) == 0;
    const std::string left =
        about.name + (is_sum ? one_of({" * 2", " % 3", " / 0", " - 1.5"}) : "");
    std::string right = literal(about);
    if (test == "between") right += " and " + literal(about);
    if (test.ends_with("in")) {
      for (std::size_t more = below(6); more > 0; --more) right += ", " + literal(about);
      right = "(" + right + ")";
    }
    return fmt::format("{} {} {}", left, test, right);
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
    return one_of({"", "A", "AA", "A A", "B", "S", "ABCDEFGH", "ABCDEFGHI", "\xC3\xA9", " A"});
  }

  const Schema& schema_;
  std::vector<std::string_view> fields_;
  std::mt19937_64 random_;
  unsigned spread_;
};

/// Returns how many deliveries there were.
std::size_t expect_agreement(const Schema& schema, Generator generator, std::size_t subscriptions) {
  const std::size_t targets = 1 + subscriptions * 2 / 3;
  std::vector<std::vector<std::string>> filters(targets);
  std::vector<Index::Item> items;
  const auto includes_status = [](std::size_t target) { return target % 3 == 0; };
  for (std::size_t i = 0; i < subscriptions; ++i) {
    const auto target = static_cast<TargetId>(generator.below(targets));
    items.push_back(item(schema, filters[target].emplace_back(generator.filter()), target,
                         {.include_status = includes_status(target)}));
  }
  std::vector<std::string> events(200);
  std::ranges::generate(events, [&] { return generator.event(); });
  Collector collector{schema, {.targets = targets, .followed_orders = 1}};
  collector.play({schema, std::move(items), std::vector<Target>(targets)}, events,
                 1 + generator.below(kBurst));

  std::size_t deliveries = 0;
  for (std::size_t target = 0; target < targets; ++target) {
    std::vector<Filter> parsed;
    for (const std::string& text : filters[target]) parsed.push_back(parse(schema, text).value());
    std::vector<std::size_t> wanted;
    for (std::size_t i = 0; i < events.size(); ++i) {
      const auto wants = [&](const Filter& filter) {
        return passes(filter, collector.seen[i], includes_status(target));
      };
      if (std::ranges::any_of(parsed, wants)) wanted.push_back(i);
    }
    EXPECT_EQ(collector.got[target], wanted) << ::testing::PrintToString(filters[target]);
    deliveries += wanted.size();
  }
  return deliveries;
}

void expect_agreement_over_seeds(const Schema& schema,
                                 const std::vector<std::string_view>& fields) {
  constexpr std::array<std::size_t, 8> kSizes{1, 2, 5, 20, 33, 100, 400, 2500};
  const std::vector<std::int64_t> instruction_sets = hwy::SupportedAndGeneratedTargets();
  std::size_t deliveries = 0;
  for (unsigned seed = 0; seed < 96 && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    hwy::SetSupportedTargetsForTest(
        instruction_sets[seed / kSizes.size() % instruction_sets.size()]);
    deliveries += expect_agreement(schema, {schema, fields, seed}, kSizes.at(seed % kSizes.size()));
  }
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_GT(deliveries, 50'000);
}

TEST(Index, AgreesWithTheEvaluatorOnItch) {
  expect_agreement_over_seeds(support::itch(), {"stock", "shares", "price", "side", "type",
                                                "locate", "timestamp", "order_ref", "attribution"});
}

TEST(Index, AgreesWithTheEvaluatorOnOtherLayouts) {
  expect_agreement_over_seeds(
      odd_schema(), {"tiny", "name", "money", "note", "when", "odd", "huge", "id", "type"});
}

TEST(Index, AgreesWithTheEvaluatorOnMoreFieldsThanItHasColumns) {
  std::string members;
  for (std::size_t i = 0; i < kMaxColumns + 20; ++i) members += fmt::format("short f{};", i);
  const schemas::SchemaPtr wide = must(
      schemas::open_schema("Wide", "struct Many {" + members +
                                       "};"
                                       "union Body switch (char) { case 'a': Many many; };"
                                       "struct Wide { char type; @switch(type) Body body; };"));
  const Schema& schema = *wide;
  std::vector<std::string_view> fields;
  for (const Field& field : std::span{schema.fields}.subspan(1)) fields.emplace_back(field.name);
  EXPECT_GT(expect_agreement(schema, {schema, fields, 1}, 1000), 1000);
}

TEST(PerfectHash, GivesEachKeyAPlaceOfItsOwnWhateverTheirStride) {
  for (const std::size_t count : {0, 1, 2, 3, 7, 100, 5'000, 100'000}) {
    for (const Key stride : {Key{1}, Key{4}, Key{1} << 32, (Key{1} << 32) + 1, Key{1} << 46}) {
      std::vector<Key> keys(count);
      for (std::size_t i = 0; i < count; ++i) keys[i] = i * stride;
      const PerfectHash hash{keys};
      std::vector<int> users(hash.places());
      for (const Key key : keys) ++users.at(hash.function()(key));
      EXPECT_EQ(std::ranges::count(users, 1), count) << "stride " << stride;
    }
  }
}

TEST(Index, ReportsMoreMatchesThanItsScratchHolds) {
  constexpr TargetId kTargets = 10'000;
  std::vector<Index::Item> items;
  for (TargetId target = 0; target < kTargets; ++target) {
    items.push_back(item(support::itch(), fmt::format("shares > {}", target % 4), target));
  }
  Collector collector{support::itch(), {.targets = kTargets, .followed_orders = 1}};
  const std::vector events = support::adds(1, 100);
  collector.play({support::itch(), std::move(items), std::vector<Target>(kTargets)}, events);
  for (TargetId target = 0; target < kTargets; ++target) {
    ASSERT_EQ(collector.got[target].size(), 100 - target % 4);
    ASSERT_TRUE(std::ranges::is_sorted(collector.got[target]));
  }
}

}  // namespace
}  // namespace penstock::matcher
