// Random arithmetic near every limit, as machine code, interpreted, and by the evaluator.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "matcher/residual/generator.h"
#include "schemas/catalog.h"
#include "tests/matcher/reference.h"
#include "tests/matcher/select.h"
#include "tests/support/must.h"

namespace penstock::matcher {
namespace {

struct Numbers {
  std::int64_t wide;
  std::uint64_t huge;
  std::int64_t money;
  double real;
  std::int32_t cents;
  float single;
  std::array<char, 4> name;
  std::array<char, 4> other;
};

const schemas::Schema& numbers() {
  static const schemas::SchemaPtr schema = must(schemas::open_schema("Numbers", R"(
    struct Numbers { int64 wide; uint64 huge; @decimal(4) int64 money; double real;
                     @decimal(2) int32 cents; float single; char name[4]; char other[4]; };)"));
  return *schema;
}

class Sums {
 public:
  explicit Sums(unsigned seed) : random_{seed} {}

  std::string filter() {
    std::string text = comparison();
    while (below(3) == 0)
      text =
          fmt::format("{}({} {} {})", one_of({"", "!"}), text, one_of({"&&", "||"}), comparison());
    return text;
  }

  std::string event() {
    const auto real = [&] {
      return one_of({0.0, -0.0, 0.5, -2.0, 3.0, 0.1, 1e308, -1e-320, 0x1p53, 1 / 0.0, 0 / 0.0});
    };
    const auto name = [&] {
      return std::array{one_of({'A', '\xE9', ' '}), one_of({'B', ' '}), ' ', ' '};
    };
    const Numbers event{integer(),
                        static_cast<std::uint64_t>(integer()),
                        integer(),
                        real(),
                        static_cast<std::int32_t>(integer()),
                        static_cast<float>(std::min(real(), 1e30)),
                        name(),
                        name()};
    return std::string{text_of(std::as_bytes(std::span{&event, 1}))};
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::int64_t integer() {
    if (below(4) != 0) return static_cast<std::int64_t>(below(9)) * one_of({1, -1, 50, 10'000});
    return one_of<std::int64_t>(
        {INT64_MIN, INT64_MAX, 1LL << 32, (1LL << 53) + 1, -(1LL << 62), 63});
  }

  std::string comparison() {
    const char* test = one_of({"==", "!=", "<", "<=", ">", ">="});
    if (below(10) == 0) return fmt::format("name {} {}", test, one_of({"other", "'AB'"}));
    const std::string left = number(below(3) + 1);
    return fmt::format("{} {} {}", left, test, number(below(2)));
  }

  std::string number(std::size_t depth) {
    if (below(3) == 0) return whole(depth);
    if (depth == 0)
      return one_of(
          {"money", "cents", "money", "cents", "real", "single", "0.5", "-0.01", "1e-20", "1e300"});
    if (below(8) == 0) return "abs(" + number(depth - 1) + ")";
    const std::string left = number(depth - 1);
    return fmt::format("({} {} {})", left, one_of({"+", "-", "*", "/", "%"}), number(below(depth)));
  }

  std::string whole(std::size_t depth) {
    if (depth == 0)
      return below(3) == 0 ? fmt::format("({})", integer()) : one_of({"wide", "huge"});
    const std::string left = whole(depth - 1);
    return fmt::format("({} {} {})", left,
                       one_of({"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"}),
                       whole(below(depth)));
  }

  std::mt19937_64 random_;
};

TEST(Residuals, AgreeAsMachineCodeInterpretedAndEvaluated) {
  constexpr TargetId kFilters = 300;
  std::size_t deliveries = 0;
  for (unsigned seed = 0; seed < 8; ++seed) {
    Sums sums{seed};
    std::vector<Item> items;
    for (TargetId target = 0; target < kFilters; ++target) items.push_back({sums.filter(), target});
    std::vector<std::string> events(200);
    std::ranges::generate(events, [&] { return sums.event(); });
    Collector compiled{numbers(), {.targets = kFilters}};
    Collector interpreted{numbers(), {.targets = kFilters, .engine = jit::Engine::kInterpreter}};
    for (Collector* collector : {&compiled, &interpreted}) {
      collector->change(items);
      collector->play(events);
    }
    for (const auto& [filter, target, options] : items) {
      const Reference reference{numbers(), filter};
      std::vector<std::size_t> wanted;
      for (std::size_t i = 0; i < events.size(); ++i) {
        if (reference.passes(compiled.seen, i)) wanted.push_back(i);
      }
      ASSERT_EQ(compiled.got[target], wanted) << "seed " << seed << ": " << filter;
      ASSERT_EQ(interpreted.got[target], wanted) << "seed " << seed << ": " << filter;
      deliveries += wanted.size();
    }
  }
  EXPECT_GT(deliveries, 100'000);
}

ResidualCode code_for(std::string_view filter) {
  const Rule rule = must(compile(numbers(), filter));
  return generate(rule.filter, rule.terms[0].at(0).residuals).value();
}

TEST(Residuals, ThatDifferOnlyInConstantsShareTheirCode) {
  EXPECT_TRUE(code_for("money * cents > 1000").program == code_for("money * cents > 7").program);
  EXPECT_FALSE(code_for("money * cents > 7").program == code_for("money * cents < 7").program);
}

TEST(Residuals, AskTheEvaluatorOnlyWhen64BitsAreTooFew) {
  struct : Fallback {
    [[nodiscard]] Truth evaluate(NodeId /*node*/) const noexcept override {
      ++questions;
      return Truth::kTrue;
    }
    mutable int questions = 0;
  } evaluator;
  const ResidualCode code = code_for("wide * wide > 8");
  const jit::Function function{code.program};
  const auto passes = [&](std::int64_t wide) {
    const Key key = kSignedZero + static_cast<Key>(wide);
    return function(jit::word_of(&key), 1, jit::word_of(code.constants.data()),
                    jit::word_of(&evaluator)) != 0;
  };
  EXPECT_TRUE(passes(-3) && !passes(2));
  EXPECT_EQ(evaluator.questions, 0);
  EXPECT_TRUE(passes(1LL << 32));
  EXPECT_EQ(evaluator.questions, 1);
}

}  // namespace
}  // namespace penstock::matcher
