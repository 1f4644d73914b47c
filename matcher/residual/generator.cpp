#include "matcher/residual/generator.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "jit/builder.h"

namespace penstock::matcher {
namespace {

using jit::Arithmetic;
using jit::Builder;
using jit::Int;
using jit::Label;
using jit::Operand;
using jit::Operation;
using jit::Word;
using enum jit::Condition;

constexpr Int kInputs = Builder::argument(0);
constexpr Int kPresent = Builder::argument(1);
constexpr Int kConstants = Builder::argument(2);
constexpr Int kFallback = Builder::argument(3);

constexpr Word kOne = 1;
constexpr Word kExponent = 0x7FF0'0000'0000'0000;
/// A double holds every integer below this.
constexpr Word kExactInDouble = Word{1} << 53;

Word ask_fallback(Word fallback, Word node, Word /*unused*/, Word /*unused*/) noexcept {
  return static_cast<Word>(
      jit::pointer_of<const Fallback>(fallback)->evaluate(static_cast<NodeId>(node)));
}

bool fits(Int128 value) { return value >= INT64_MIN && value <= INT64_MAX; }

Arithmetic arithmetic_of(Operator op) {
  if (op == Operator::kAdd) return Arithmetic::kAdd;
  if (op == Operator::kSubtract) return Arithmetic::kSubtract;
  return op == Operator::kMultiply ? Arithmetic::kMultiply : Arithmetic::kDivide;
}

class Generator {
 public:
  explicit Generator(const Filter& filter) : filter_{filter} {}

  std::optional<ResidualCode> all_of(std::span<const Residual> residuals) && {
    const Label fails = code_.label();
    for (const Residual each : residuals) require(each.node, each.wanted == Truth::kTrue, fails);
    code_.leave(kOne);
    code_.mark(fails);
    Result<jit::Program> program = std::move(code_).finish();
    if (!program || inputs_.empty() || inputs_.size() > kMaxInputs) return std::nullopt;
    return ResidualCode{std::move(*program), std::move(inputs_), std::move(constants_)};
  }

 private:
  /// As `Number`. The denominator is a constant, unless something was divided by a field.
  struct Fraction {
    Operand numerator;
    Operand denominator = kOne;
  };

  /// Goes on if the node has the truth that is wanted, and otherwise jumps.
  void require(NodeId id, bool wanted, Label otherwise) {
    const Node& node = filter_.nodes[id];
    const Builder::Scope scope{code_};
    if (node.op == Operator::kNot) return require(node.operands[0], !wanted, otherwise);
    if (node.op == Operator::kAll || node.op == Operator::kAny) {
      if ((node.op == Operator::kAny) == wanted) return require_any(node, wanted, otherwise);
      for (const NodeId operand : node.operands) require(operand, wanted, otherwise);
    } else if (node.op == Operator::kHas) {
      code_.jump_if(presence_of(input_for(node)), wanted ? kEqual : kNotEqual, Word{0}, otherwise);
    } else if (node.op == Operator::kCompare && can_compile(node)) {
      const Label holds = code_.label();
      unknown_ = otherwise;
      too_hard_ = code_.label();
      compare(node, wanted ? node.comparison : node.comparison.negated(), otherwise);
      code_.jump(holds);
      code_.mark(too_hard_);
      ask(id, wanted, otherwise);
      code_.mark(holds);
    } else {
      ask(id, wanted, otherwise);
    }
  }

  void require_any(const Node& node, bool wanted, Label otherwise) {
    const Label holds = code_.label();
    for (const NodeId operand : node.operands) {
      const Label next = code_.label();
      require(operand, wanted, next);
      code_.jump(holds);
      code_.mark(next);
    }
    code_.jump(otherwise);
    code_.mark(holds);
  }

  void ask(NodeId id, bool wanted, Label otherwise) {
    const Int truth = code_.call(ask_fallback, {kFallback, constant(id), Word{0}, Word{0}});
    code_.jump_if(truth, kNotEqual, static_cast<Word>(wanted ? Truth::kTrue : Truth::kFalse),
                  otherwise);
  }

  [[nodiscard]] bool can_compile(const Node& node) const {
    if (node.reads()) return !holds_words(filter_.field_of(node));
    if (node.op == Operator::kConstant) {
      return fits(node.number.numerator) && fits(node.number.denominator) &&
             node.text.size() <= sizeof(Key) && node.text == schemas::without_padding(node.text);
    }
    if (node.op == Operator::kRemainder && node.type == ValueType::kFloat) return false;
    return std::ranges::all_of(node.operands,
                               [&](NodeId id) { return can_compile(filter_.nodes[id]); });
  }

  void compare(const Node& node, Comparison test, Label otherwise) {
    const auto [a, b] = ranks_of(filter_.nodes[node.operands[0]], filter_.nodes[node.operands[1]]);
    if (test.less == test.greater)
      return code_.jump_if(a, test.equal ? kNotEqual : kEqual, b, otherwise);
    const auto [low, high] = test.less ? std::pair{a, b} : std::pair{b, a};
    if (test.equal) return code_.jump_if(high, kLess, low, otherwise);
    code_.jump_if(low, kAtLeast, high, otherwise);
  }

  /// Two signed integers that are in the order of the two values.
  std::pair<Operand, Operand> ranks_of(const Node& left, const Node& right) {
    if (left.type == ValueType::kText) return {rank_of_text(left), rank_of_text(right)};
    if (left.type == ValueType::kFloat || right.type == ValueType::kFloat) {
      return {rank_of_real(real(left)), rank_of_real(real(right))};
    }
    Fraction a = exact(left);
    Fraction b = exact(right);
    align(a, b);
    return {a.numerator, b.numerator};
  }

  Int rank_of_text(const Node& node) {
    const Int key = node.reads() ? key_of(node) : constant(key_of_text(node.text));
    return code_.compute(Operation::kXor, key, kSignedZero);
  }

  /// The magnitude, negated if the sign is set, so that both zeros have one rank.
  Int rank_of_real(Int bits) {
    const Int sign = code_.compute(Operation::kShiftRightSigned, bits, Word{63});
    const Int rank = code_.compute(Operation::kAnd, bits, ~kSignedZero);
    code_.update(rank, Operation::kXor, sign);
    code_.update(rank, Operation::kSubtract, sign);
    return rank;
  }

  /// The bits of a finite double.
  Int real(const Node& node) {
    const Int bits = node.type == ValueType::kFloat ? any_real(node) : nearest_real_to(exact(node));
    code_.jump_if(code_.compute(Operation::kAnd, bits, kExponent), kEqual, kExponent, too_hard_);
    return bits;
  }

  Int any_real(const Node& node) {
    if (node.op == Operator::kConstant) return constant(std::bit_cast<Word>(node.real));
    if (node.reads()) {
      const Int key = key_of(node);
      const Int flips = code_.compute(Operation::kShiftRightSigned, key, Word{63});
      code_.update(flips, Operation::kAnd, ~kSignedZero);
      code_.update(flips, Operation::kXor, ~Word{0});
      return code_.compute(Operation::kXor, key, flips);
    }
    const Int a = real(filter_.nodes[node.operands[0]]);
    if (node.op == Operator::kAbs) return code_.compute(Operation::kAnd, a, ~kSignedZero);
    const Int b = real(filter_.nodes[node.operands[1]]);
    const jit::Real left = code_.real_from_bits(a, sizeof(double));
    const jit::Real right = code_.real_from_bits(b, sizeof(double));
    return code_.bits_from_real(code_.compute(arithmetic_of(node.op), left, right), sizeof(double));
  }

  /// One division of two exact doubles rounds just once.
  Int nearest_real_to(Fraction value) {
    const auto exactly = [&](Operand integer) {
      const Int own = code_.variable(integer);
      code_.jump_if(own, kAtLeast, kExactInDouble, too_hard_);
      code_.jump_if(own, kLess, -kExactInDouble, too_hard_);
      return code_.real_from_int(own);
    };
    const jit::Real numerator = exactly(value.numerator);
    const jit::Real denominator = exactly(value.denominator);
    return code_.bits_from_real(code_.compute(Arithmetic::kDivide, numerator, denominator),
                                sizeof(double));
  }

  Fraction exact(const Node& node) {
    if (node.op == Operator::kConstant) {
      return {constant(static_cast<Word>(node.number.numerator)),
              static_cast<Word>(node.number.denominator)};
    }
    if (node.reads()) return exact_field(node);
    Fraction a = exact(filter_.nodes[node.operands[0]]);
    if (node.op == Operator::kAbs) return {with_sign_of(a.numerator, a.numerator), a.denominator};
    Fraction b = exact(filter_.nodes[node.operands[1]]);
    switch (node.op) {
      case Operator::kAdd:
      case Operator::kSubtract:
        align(a, b);
        return {checked(arithmetic_of(node.op), a.numerator, b.numerator), a.denominator};
      case Operator::kMultiply:
        return {times(a.numerator, b.numerator), times(a.denominator, b.denominator)};
      case Operator::kDivide: return quotient(a, b, node.type);
      case Operator::kRemainder: {
        align(a, b);
        const Int whole =
            times_register(checked(Arithmetic::kDivide, a.numerator, b.numerator), b.numerator);
        return {code_.compute(Operation::kSubtract, a.numerator, whole), a.denominator};
      }
      default: return {bitwise(node.op, a.numerator, b.numerator)};
    }
  }

  Fraction exact_field(const Node& node) {
    const schemas::Field& field = filter_.field_of(node);
    const Int value = key_of(node);
    if (field.is_signed()) {
      code_.update(value, Operation::kXor, kSignedZero);
    } else if (field.size == sizeof(Word)) {
      code_.jump_if(value, kLess, Word{0}, too_hard_);
    }
    const Int128 unit = node.op == Operator::kField ? decimal(1, field.decimals).denominator : 1;
    if (!fits(unit)) code_.jump(too_hard_);
    return {value, fits(unit) ? static_cast<Word>(unit) : kOne};
  }

  Fraction quotient(Fraction a, Fraction b, ValueType type) {
    if (type == ValueType::kInteger)
      return {checked(Arithmetic::kDivide, a.numerator, b.numerator)};
    code_.jump_if(b.numerator, kEqual, Word{0}, unknown_);
    return {with_sign_of(times(a.numerator, b.denominator), b.numerator),
            with_sign_of(times(a.denominator, b.numerator), b.numerator)};
  }

  Int bitwise(Operator op, Operand a, Operand b) {
    if (op == Operator::kBitAnd) return code_.compute(Operation::kAnd, a, b);
    if (op == Operator::kBitOr) return code_.compute(Operation::kOr, a, b);
    if (op == Operator::kBitXor) return code_.compute(Operation::kXor, a, b);
    code_.jump_if(b, kLess, Word{0}, too_hard_);
    code_.jump_if(b, kAtLeast, Word{63}, too_hard_);
    if (op == Operator::kShiftRight) return code_.compute(Operation::kShiftRightSigned, a, b);
    return times_register(a, code_.compute(Operation::kShiftLeft, kOne, b));
  }

  /// The value, negated if `sign` is negative.
  Int with_sign_of(Operand value, Operand sign) {
    const Int factor = code_.compute(Operation::kShiftRightSigned, sign, Word{63});
    code_.update(factor, Operation::kOr, kOne);
    return times_register(value, factor);
  }

  /// Gives the two one denominator.
  void align(Fraction& a, Fraction& b) {
    Operand a_factor = b.denominator;
    Operand b_factor = a.denominator;
    Word* x = std::get_if<Word>(&a_factor);
    Word* y = std::get_if<Word>(&b_factor);
    if (x != nullptr && y != nullptr) {
      const Word common = std::gcd(*x, *y);
      *x /= common;
      *y /= common;
    }
    a = {times(a.numerator, a_factor), times(a.denominator, a_factor)};
    b = {times(b.numerator, b_factor), a.denominator};
  }

  Operand times(Operand a, Operand b) {
    if (a == Operand{kOne}) return b;
    if (b == Operand{kOne}) return a;
    const Word* x = std::get_if<Word>(&a);
    const Word* y = std::get_if<Word>(&b);
    if (x != nullptr && y != nullptr && fits(Int128{*x} * *y)) return *x * *y;
    return times_register(a, b);
  }

  Int times_register(Operand a, Operand b) { return checked(Arithmetic::kMultiply, a, b); }
  Int checked(Arithmetic how, Operand a, Operand b) { return code_.checked(how, a, b, too_hard_); }

  Int key_of(const Node& node) {
    const std::size_t input = input_for(node);
    code_.jump_if(presence_of(input), kEqual, Word{0}, unknown_);
    return code_.load(jit::Address{kInputs} + input * sizeof(Word), {});
  }

  std::size_t input_for(const Node& node) {
    const Column column = column_of(node);
    const auto input =
        static_cast<std::size_t>(std::ranges::find(inputs_, column) - inputs_.begin());
    if (input == inputs_.size()) inputs_.push_back(column);
    return input;
  }

  Int presence_of(std::size_t input) {
    return code_.compute(Operation::kAnd, kPresent, kOne << input % kMaxInputs);
  }

  Int constant(Word value) {
    constants_.push_back(value);
    return code_.load(jit::Address{kConstants} + (constants_.size() - 1) * sizeof(Word), {});
  }

  const Filter& filter_;
  Builder code_;
  std::vector<Column> inputs_;
  std::vector<Word> constants_;
  // Where the comparison being written goes if it is unknown, and if only the evaluator can tell.
  Label unknown_{};
  Label too_hard_{};
};

}  // namespace

std::optional<ResidualCode> generate(const Filter& filter, std::span<const Residual> residuals) {
  return Generator{filter}.all_of(residuals);
}

}  // namespace penstock::matcher
