#include <gmock/gmock.h>

#include "tests/matcher/transform/trial.h"

namespace penstock::transform {
namespace {

using testing::EndsWith;

constexpr std::string_view kScalars = R"(
  const long LOT = 100; enum Side { BUY, SELL };
  struct In { @optional Side side; @key string k; int32 n; uint32 u; double x; @decimal(4) int64 p; char c; char t[6]; };
  struct Out { )";
constexpr std::string_view kEvent =
    R"({"k": "IBM", "n": -7, "u": 3, "x": 2.5, "p": 150.25, "c": "B", "t": "AAPL"})";

/// What the code leaves in an output field `v` of this type, or its fault.
std::string outcome(std::string_view type, const std::string& code) {
  const std::string result =
      Trial{fmt::format("{}{} v; }};", kScalars, type), code + " return 1;"}(kEvent);
  return result.starts_with('{') ? result.substr(5, result.size() - 6)
                                 : result.substr(result.find(' ') + 1);
}

void expect_values(std::string_view type,
                   std::initializer_list<std::pair<std::string_view, std::string_view>> cases) {
  for (const auto& [expression, value] : cases) {
    EXPECT_EQ(outcome(type, fmt::format("output.v = {};", expression)), value) << expression;
  }
}

constexpr std::string_view kDoesNotFit = "the value does not fit its type";

TEST(Transform, ComputesWithIntegersAsCDoes) {
  expect_values("int64", {{"2 + 3 * 4 - 010 + 0x10 + 0b11", "25"},
                          {"input.n / 2", "-3"},
                          {"input.n % 4", "-3"},
                          {"input.n >> 1", "-4"},
                          {"(unsigned)input.n >> 28", "15"},
                          {"(unsigned char)input.n + (char)200", "193"},
                          {"0u - 1", "4294967295"},
                          {"1 << 31", "-2147483648"},
                          {"~input.u & 7 | 8 ^ 1", "13"},
                          {"1 & 2 == 2", "1"},
                          {"input.n < 0 ? 1:2", "1"},
                          {"!input.n + !!input.x + (bool)256", "2"},
                          {"(int)-input.x + (int)input.p", "148"},
                          {"abs(input.n) + min(input.u, 2) + max(input.n, -9)", "2"},
                          {"labs((int)input.u * 100000) * 100000", "30000000000"},
                          {"(1, 2) + sizeof(short) + sizeof input.t", "10"},
                          {"LOT * SELL + Side::BUY", "100"},
                          {"(unsigned long)input.n / 2 == LONG_MAX - 3", "1"}});
}

TEST(Transform, ComparesByValueAndReadsIntegerFieldsAsLong) {
  expect_values("int64",
                {{"input.u - 5", "-2"},
                 {"(unsigned)input.u > -1", "1"},
                 {"(unsigned long)input.n > input.n", "1"},
                 {"input.p == 150.25 && input.p > 150.24999 && input.p < 151", "1"},
                 {"NAN == NAN || NAN < 1 || NAN >= 1", "0"},
                 {"NAN != NAN", "1"},
                 {"min(-1, 1u) + max(-1, 1u) * 10", "9"},
                 {"min(input.n, (size_t)input.u) + max(input.n, (size_t)input.u)", "-4"},
                 {"min((long)input.u, (size_t)input.n) + min(input.n, (size_t)input.n)", "-4"},
                 {"max((size_t)input.n, input.n + 9) == (size_t)input.n", "1"}});
}

TEST(Transform, ComputesWithAConstDoubleAsWithAnyOther) {
  EXPECT_EQ(outcome("double", "const double m = 1e6, k = 1000000.0; output.v = input.p / k * m;"),
            outcome("double", "double m = 1e6, k = 1000000.0; output.v = input.p / k * m;"));
  EXPECT_EQ(outcome("int64", "const double k = 0.123456789012345; output.v = input.p * k;"), "18");
}

TEST(Transform, FaultsWhereCIsUndefined) {
  expect_values("int64", {{"INT_MAX + (int)input.u", kDoesNotFit},
                          {"LONG_MAX * input.u", kDoesNotFit},
                          {"LONG_MIN / (input.u - 4)", kDoesNotFit},
                          {"INT_MIN % -1", kDoesNotFit},
                          {"-INT_MIN", kDoesNotFit},
                          {"(int)(input.x * 1e9)", kDoesNotFit},
                          {"sqrt(input.n)", kDoesNotFit},
                          {"1 / (input.u - 3)", "division by zero"},
                          {"1 % 0", "division by zero"},
                          {"input.x / 0", "division by zero"},
                          {"input.p / 0.0", "division by zero"}});
  EXPECT_THAT(outcome("int64", "output.v = 1 << input.n;"), testing::StartsWith("shift by"));
}

TEST(Transform, KeepsDecimalsExact) {
  expect_values("@decimal(6) int64", {{"input.p * 1.05", "157.762500"},
                                      {"input.p + 0.1 + 0.2 - input.u", "147.550000"},
                                      {"input.p / 3", "50.083333"},
                                      {"-input.p * 2 / 3", "-100.166667"},
                                      {"input.p / 7 * 7", "150.250000"},
                                      {"(decimal(1))input.p", "150.300000"},
                                      {"(decimal(0))(input.p / 100)", "2.000000"},
                                      {"input.p % 7", "3.250000"},
                                      {"(long)(input.p / 150.2500001)", "0.000000"},
                                      {"input.x / 3", "0.833333"},
                                      {"input.n < 0 ? 0.5 : input.p", "0.500000"},
                                      {"input.p * 1000000000000", kDoesNotFit}});
  expect_values("@decimal(2) uint16", {{"input.p * 5", kDoesNotFit}, {"-input.p", kDoesNotFit}});
}

TEST(Transform, HasTheUsualMaths) {
  expect_values("double", {{"pow(input.x, 2) + sqrt(16) + floor(-0.5) + fmod(7, 4)", "12.25"},
                           {"round(input.x) + fabs(input.n) + log(M_E)", "11.0"},
                           {"input.p / 4", "37.5625"},
                           {"(float)0.1 == 0.1f && 0.1f != 0.1", "1.0"},
                           {"1 / 2 + 1 / 2.0", "0.5"},
                           {"(double)~0ul", "18446744073709551616.0"},
                           {"isnan(sqrt(-1)) + sqrtf(4)", "3.0"}});
}

TEST(Transform, WorksWithStrings) {
  expect_values("string", {{R"(input.k + "." + input.c + input.t)", R"("IBM.BAAPL")"},
                           {"substr(input.t, 1, 99)", R"("APL")"},
                           {R"(input.n < 0 ? "a\t" "b" : 'c')", R"("a\tb")"},
                           {"tolower(input.t[3])", R"("l")"},
                           {"substr(input.t, 5, 1)", "index out of bounds"}});
  expect_values("int64", {{R"(input.t == "AAPL" && input.c == 'B' && input.c == "B")", "1"},
                          {R"(input.t < input.k && input.t != 'AAP')", "1"},
                          {R"(strlen(input.t) + find(input.t, "PL") + find(input.k, "x"))", "5"},
                          {R"(starts_with(input.k, "IB") + ends_with(input.k, "IB"))", "1"},
                          {R"(strncmp(input.t, "AAXX", 2) + strcmp("b", "a"))", "1"},
                          {"input.k[3] + input.t[5]", "0"},
                          {"input.k[4]", "index out of bounds"},
                          {"input.t[6]", "index out of bounds"}});
  expect_values("string<3>", {{"input.t", "too long for where it is put"}});
  EXPECT_EQ(outcome("string", R"(char a[8] = "ab"; string s = a; a[0] = 'x'; strcat(a, s);
                                 string all[2] = {s}; output.v = a + all[0] + all[1];)"),
            R"("xbabab")");
}

TEST(Transform, FollowsEveryKindOfStatement) {
  EXPECT_EQ(outcome("int64", R"(
    const int N = 2 + 1;
    int grid[][N] = {{1}, {4, 5, 6}, {}}, i = 0, sum;  // sum starts as 0
    while (1) { if (++i > 5) break; else if (i == 2) continue; else sum += i; }
    do sum *= 2; while (sum < 0);
    for (int r = 0; r < len(grid); r++)
      for (int c = N - 1; c >= 0; --c) sum += grid[r][c] * 100;
    switch (input.c) { case 'A': sum = 0; case 'B': sum += 10000; case 'C': sum++; break; default: sum = 1; }
    output.v = sum + i-- * 100000;
    /* and then */ output.v += i;)"),
            "611632");
}

TEST(Transform, ChecksAnIndexThatChangesInItsOwnExpression) {
  for (const char* code : {"int a[4], i; a[i] = i = 1000; output.v = a[i];",
                           "int a[4]; long i = input.n; if ((unsigned long)i >= 1) a[i % 4] = 1;",
                           "int a[4]; for (int i = 0; i < 4; i++) { i += 2; a[i] = 1; }",
                           "int a[4]; for (char i = 126; i != 0; i++) if (i < 4) a[i] = 1;"}) {
    EXPECT_EQ(outcome("int64", code), "index out of bounds") << code;
  }
}

TEST(Transform, StopsAtItsBudget) {
  for (const char* code : {"for (;;) {}", "do continue; while (1);", "while (1) emit;",
                           "for (int i = 0; i < 9; i++) { long big[100000]; }",
                           "string s = input.k; for (int i = 0; i < 22; i++) s += s;"}) {
    EXPECT_EQ(outcome("int64", code), "past the budget of steps") << code;
  }
  const std::string idl = fmt::format("{}string v; }};", kScalars);
  const Trial::Options most{.steps = 100'000'000};
  EXPECT_THAT(Trial(idl, "string s = input.k; for (;;) s += s; return 1;", most)(kEvent),
              EndsWith("past the room for strings and sequences"));
  EXPECT_THAT(Trial(idl, "for (;;) emit;", most)(kEvent), EndsWith("the limit for one event"));
}

constexpr std::string_view kTally = R"(
  struct In { @key string k; long n; };
  struct Out { long sum; long all; string last; };)";

TEST(Transform, KeepsStateForEachKeyAndUndoesAllOfAnEventThatFaults) {
  Trial trial{kTally, R"(
    state long sum = 100; static int all; state string last = "none";
    {
      output.last = last; last = input.k;
      output.sum = sum += input.n; output.all = ++all;
      emit;
      return 10 / input.n == 1;
    })"};
  EXPECT_EQ(trial(R"({"k": "a", "n": 1})"), R"({"sum":101,"all":1,"last":"none"})");
  EXPECT_EQ(trial(R"({"k": "b", "n": 0})"), "t.c:7:14: division by zero");
  EXPECT_EQ(trial(R"({"k": "b", "n": 2})"), R"({"sum":102,"all":2,"last":"none"})");
  EXPECT_EQ(trial(R"({"k": "a", "n": 10})"),
            R"({"sum":111,"all":3,"last":"a"}{"sum":111,"all":3,"last":"a"})");
}

TEST(Transform, RefusesNewKeysPastItsBudgetOfStateAndServesTheOld) {
  Trial trial{kTally, "state long sum; output.sum = ++sum; return 1;", {.state_budget = 80}};
  for (const char* key : {"a", "b"}) {
    EXPECT_THAT(trial(fmt::format(R"({{"k": "{}", "n": 1}})", key)), testing::HasSubstr(":1,"));
  }
  EXPECT_THAT(trial(R"({"k": "c", "n": 1})"), EndsWith("no room for a new key"));
  EXPECT_THAT(trial(R"({"k": "a", "n": 1})"), testing::HasSubstr(":2,"));
}

TEST(Transform, KeepsNoRoomForAKeyWhoseFirstEventFaults) {
  Trial trial{
      kTally, "state long sum; output.sum = sum += 6 / input.n; return 1;", {.state_budget = 80}};
  for (const char* key : {"a", "b", "c"}) {
    EXPECT_THAT(trial(fmt::format(R"({{"k": "{}", "n": 0}})", key)), EndsWith("division by zero"));
  }
  EXPECT_THAT(trial(R"({"k": "d", "n": 2})"), testing::HasSubstr(":3,"));
}

TEST(Transform, ChargesForEachCastOfAChain) {
  for (const char* pair : {"(double)(decimal(1))", "(long)(short)", "(double)(float)"}) {
    std::string casts;
    for (int i = 0; i < 25; ++i) casts += pair;
    const auto with = [](std::string_view chain) {
      return fmt::format("double x = 1; for (int i = 0; i < 4000; i++) x = {}x; return 1;", chain);
    };
    EXPECT_EQ(Trial("struct In { long n; };", with(""))(R"({"n": 1})"), "passes");
    EXPECT_THAT(Trial("struct In { long n; };", with(casts))(R"({"n": 1})"),
                EndsWith("past the budget of steps"));
  }
}

TEST(Transform, TakesParameters) {
  constexpr std::string_view kIdl = "struct In { @decimal(4) int64 p; };";
  const std::string code = R"(param decimal(4) low = 1.5; param string who = "me"; param int by = 1;
                              return input.p / by > low;)";
  EXPECT_EQ(Trial(kIdl, code)(R"({"p": 1.5001})"), "passes");
  Trial raised{kIdl, code, {.parameters = {{"low", "-0.25"}, {"who", "a b"}}}};
  EXPECT_EQ(raised(R"({"p": -0.25})"), "");
  EXPECT_EQ(raised.program().parameters,
            (Parameters{{"by", "1"}, {"low", "-0.2500"}, {"who", "a b"}}));
  EXPECT_THAT(Trial(kIdl, code, {.parameters = {{"by", "0"}}})(R"({"p": 1})"), EndsWith("by zero"));
}

TEST(Transform, TakesOnlyAPlainCharParameterForALetter) {
  Trial trial{"struct In { int32 n; };",
              "param int8 a; param int8_t b = 50; param char c; return a == 5 && c == '5';",
              {.parameters = {{"a", "5"}, {"c", "5"}}}};
  EXPECT_EQ(trial(R"({"n": 1})"), "passes");
  EXPECT_EQ(trial.program().parameters, (Parameters{{"a", "5"}, {"b", "50"}, {"c", "5"}}));
}

}  // namespace
}  // namespace penstock::transform
