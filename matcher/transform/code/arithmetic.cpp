#include "matcher/transform/code/arithmetic.h"

#include <algorithm>
#include <bit>

#include "matcher/language/number.h"
#include "matcher/transform/builtins.h"

namespace penstock::transform {

using jit::Arithmetic;
using jit::Operation;
using jit::Real;
using jit::RealCondition;
using jit::Word;

namespace {

constexpr std::uint8_t kDoubleSize = sizeof(double);
/// What `divide_scaled` gives for a quotient that does not fit.
constexpr std::int64_t kNoQuotient = INT64_MIN;

Word divide_unsigned(Word a, Word b, Word /*unused*/, Word /*unused*/) noexcept { return a / b; }

Word divide_scaled(Word a, Word b, Word shift_word, Word truncates) noexcept {
  const auto shift = static_cast<std::int64_t>(shift_word);
  const Int128 divisor = static_cast<std::int64_t>(b) * power_of_ten(shift < 0 ? -shift : 0);
  Int128 dividend = static_cast<std::int64_t>(a);
  if (__builtin_mul_overflow(dividend, power_of_ten(shift < 0 ? 0 : shift), &dividend)) {
    return kNoQuotient;
  }
  const auto size_of = [](Int128 value) { return value < 0 ? -value : value; };
  Int128 quotient = dividend / divisor;
  if (truncates == 0 && 2 * size_of(dividend % divisor) >= size_of(divisor)) {
    quotient += (dividend < 0) == (divisor < 0) ? 1 : -1;
  }
  return size_of(quotient) > INT64_MAX ? kNoQuotient : static_cast<std::int64_t>(quotient);
}

/// A form is twice the decimal places, and one more if the number is signed.
Word compare_exactly(Word a, Word a_form, Word b, Word b_form) noexcept {
  const auto number = [](Word bits, Word form) {
    return matcher::decimal(form % 2 != 0 ? Int128{static_cast<std::int64_t>(bits)} : Int128{bits},
                            form / 2);
  };
  const std::strong_ordering order = matcher::compare(number(a, a_form), number(b, b_form));
  return std::is_lt(order) ? -1 : std::is_gt(order) ? 1 : 0;
}

Word real_from_unsigned(Word value, Word /*unused*/, Word /*unused*/, Word /*unused*/) noexcept {
  return std::bit_cast<Word>(static_cast<double>(value));
}

Word unsigned_from_real(Word bits, Word /*unused*/, Word /*unused*/, Word /*unused*/) noexcept {
  return static_cast<Word>(std::bit_cast<double>(bits));
}

Integer bits_of(Coder& coder, Real value) {
  return {coder.raw().bits_from_real(value, kDoubleSize), kUnsignedLong.range()};
}

Real real_of(Coder& coder, Integer bits) {
  return coder.raw().real_from_bits(coder.in_register(bits), kDoubleSize);
}

Real rounded_to(Coder& coder, Real value, Type type) {
  jit::Builder& code = coder.raw();
  return type == kDouble ? value : code.real_from_bits(code.bits_from_real(value, 4), 4);
}

/// The value's register has the right low bits, and its range is the true result's.
Integer wrap(Coder& coder, Integer value, Type type) {
  const Range limits = type.range();
  if (limits.holds(value.range)) return value;
  // A copy, or what is learnt of it would be taken to hold of a variable with the other sign.
  if (type.size == sizeof(Word)) return coder.copy_of({value.operand, limits});
  if (!type.is_signed) return coder.compute(Operation::kAnd, value, constant(limits.most), limits);
  const Integer spare = constant(64 - 8 * type.size);
  return coder.compute(Operation::kShiftRightSigned,
                       coder.compute(Operation::kShiftLeft, value, spare, kLong.range()), spare,
                       limits);
}

Integer add_or_multiply(Coder& coder, Op op, Type type, Integer a, Integer b) {
  const Range exact = op == Op::kMultiply ? product_of(a.range, b.range)
                      : op == Op::kAdd    ? sum_of(a.range, b.range)
                                          : sum_of(a.range, {-b.range.most, -b.range.least});
  const auto [operation, arithmetic] =
      op == Op::kMultiply ? std::pair{Operation::kMultiply, Arithmetic::kMultiply}
      : op == Op::kAdd    ? std::pair{Operation::kAdd, Arithmetic::kAdd}
                          : std::pair{Operation::kSubtract, Arithmetic::kSubtract};
  if (!type.is_signed) {
    const Range range = type.range().holds(exact) ? exact : Range{-1, type.range().most};
    return wrap(coder, coder.compute(operation, a, b, range), type);
  }
  if (kLong.range().holds(exact)) {
    return coder.require(coder.compute(operation, a, b, exact), type.range(),
                         Fault::Kind::kOverflow);
  }
  const jit::Label overflow = coder.fault(Fault::Kind::kOverflow);
  return {coder.raw().checked(arithmetic, a.operand, b.operand, overflow),
          clamped(exact, type.range())};
}

void refuse_zero(Coder& coder, Integer divisor) {
  if (!divisor.range.holds({0, 0})) return;
  coder.jump_if(divisor, kEqualTo, constant(0), coder.fault(Fault::Kind::kDivision));
}

Int128 magnitude_of(Range range) { return std::max(-range.least, range.most); }

Integer divide(Coder& coder, Type type, Integer a, Integer b) {
  refuse_zero(coder, b);
  const bool is_positive = a.range.least >= 0 && b.range.least >= 0;
  const Int128 most = magnitude_of(a.range) / std::max<Int128>(b.range.least, 1);
  const Range range{is_positive ? 0 : -most, most};
  if (is_positive && b.is_constant() && b.range.least != 0) {
    const auto divisor = static_cast<Word>(b.range.least);
    const unsigned log = std::bit_width(divisor - 1);
    if (std::has_single_bit(divisor)) {
      return coder.compute(Operation::kShiftRight, a, constant(log), range);
    }
    if (kInt.range().holds(union_of(a.range, b.range))) {
      // Granlund and Montgomery: a reciprocal this precise gives every quotient exactly.
      const unsigned shift = std::bit_width(static_cast<Word>(a.range.most)) + log;
      const Integer reciprocal = constant((Int128{1} << shift) / divisor + 1);
      return coder.compute(Operation::kShiftRight, coder.multiply(a, reciprocal), constant(shift),
                           range);
    }
  }
  if (!kLong.range().holds(union_of(a.range, b.range)))
    return coder.call(divide_unsigned, {a, b}, range);
  const jit::Int quotient = coder.raw().checked(Arithmetic::kDivide, a.operand, b.operand,
                                                coder.fault(Fault::Kind::kOverflow));
  return coder.require({quotient, clamped(range, kLong.range())}, type.range(),
                       Fault::Kind::kOverflow);
}

Integer remainder(Coder& coder, Type type, Integer a, Integer b) {
  const Integer whole =
      coder.compute(Operation::kMultiply, divide(coder, type, a, b), b, type.range());
  const Int128 most = std::max<Int128>(magnitude_of(b.range) - 1, 0);
  return coder.compute(Operation::kSubtract, a, whole,
                       clamped(union_of(a.range, {0, 0}), {-most, most}));
}

Integer shift(Coder& coder, Op op, Type type, Integer a, Integer count) {
  count = coder.require(count, {0, 8 * type.size - 1}, Fault::Kind::kShift);
  const auto [fewest, most] = count.range;
  if (op == Op::kShiftLeft) {
    const Range exact = product_of(a.range, {Int128{1} << fewest, Int128{1} << most});
    const Range range = type.range().holds(exact) ? exact : Range{-1, kUnsignedLong.range().most};
    return wrap(coder, coder.compute(Operation::kShiftLeft, a, count, range), type);
  }
  return coder.compute(type.is_signed ? Operation::kShiftRightSigned : Operation::kShiftRight, a,
                       count,
                       union_of({a.range.least >> fewest, a.range.most >> fewest},
                                {a.range.least >> most, a.range.most >> most}));
}

Integer combine_bits(Coder& coder, Op op, Type type, Integer a, Integer b) {
  Range range = type.range();
  if (op == Op::kBitAnd) {
    for (const Range each : {a.range, b.range}) {
      if (each.least >= 0) range = {0, std::min(range.most, each.most)};
    }
    return coder.compute(Operation::kAnd, a, b, range);
  }
  if (const Range both = union_of(a.range, b.range); both.least >= 0) {
    range = {0, (Int128{1} << std::bit_width(static_cast<Word>(both.most))) - 1};
  }
  return coder.compute(op == Op::kBitOr ? Operation::kOr : Operation::kXor, a, b, range);
}

Integer extreme(Coder& coder, Op op, Integer a, Integer b) {
  const auto pick = [op](Int128 x, Int128 y) {
    return op == Op::kMin ? std::min(x, y) : std::max(x, y);
  };
  const Integer result = coder.copy_of(a);
  const jit::Label done = coder.label();
  jump_on_comparison(coder, {result, 0}, op == Op::kMin ? kLessThan : kLessThan.mirrored(), {b, 0},
                     done);
  coder.raw().assign(std::get<jit::Int>(result.operand), b.operand);
  coder.mark(done);
  return {result.operand, {pick(a.range.least, b.range.least), pick(a.range.most, b.range.most)}};
}

Real real_from_exact(Coder& coder, Integer value, Type from) {
  const Real whole =
      kLong.range().holds(value.range)
          ? coder.raw().real_from_int(coder.in_register(value))
          : real_of(coder, coder.call(real_from_unsigned, {value}, kUnsignedLong.range()));
  if (from.places == 0) return whole;
  const Real scale = make_real(coder, static_cast<double>(power_of_ten(from.places)));
  return coder.raw().compute(Arithmetic::kDivide, whole, scale);
}

Integer exact_from_real(Coder& coder, Real value, Type to) {
  jit::Builder& code = coder.raw();
  if (to.is_decimal()) {
    const Real scale = make_real(coder, static_cast<double>(power_of_ten(to.places)));
    const Integer digits = bits_of(coder, code.compute(Arithmetic::kMultiply, value, scale));
    value = real_of(coder, coder.call(find_builtin("round")->routine, {digits}, digits.range));
  }
  const Range limits = to.range();
  const jit::Label overflow = coder.fault(Fault::Kind::kOverflow);
  // No double lies between the least long and the integer below it.
  const bool is_long = limits.least == INT64_MIN;
  code.jump_if(false, make_real(coder, static_cast<double>(limits.least - 1)),
               is_long ? RealCondition::kAtMost : RealCondition::kLess, value, overflow);
  code.jump_if(false, value, RealCondition::kLess,
               make_real(coder, static_cast<double>(limits.most + 1)), overflow);
  if (to == kUnsignedLong) return coder.call(unsigned_from_real, {bits_of(coder, value)}, limits);
  return {code.int_from_real(value), limits};
}

Integer exact_from_exact(Coder& coder, Integer value, Type from, Type to) {
  if (from.is_integral() && to.is_integral()) return wrap(coder, value, to);
  value = coder.require(value, kLong.range(), Fault::Kind::kOverflow);
  if (to.is_integral()) {
    return coder.require(divide(coder, kLong, value, constant(power_of_ten(from.places))),
                         clamped(to.range(), kLong.range()), Fault::Kind::kOverflow);
  }
  if (to.places < from.places) {
    return scaled_quotient(coder, value, to.places - from.places, constant(1), false);
  }
  return add_or_multiply(coder, Op::kMultiply, to, value,
                         constant(power_of_ten(to.places - from.places)));
}

}  // namespace

Integer calculate(Coder& coder, Op op, Type type, Integer a, Integer b) {
  switch (op) {
    case Op::kDivide: return divide(coder, type, a, b);
    case Op::kRemainder: return remainder(coder, type, a, b);
    case Op::kShiftLeft:
    case Op::kShiftRight: return shift(coder, op, type, a, b);
    case Op::kBitAnd:
    case Op::kBitOr:
    case Op::kBitXor: return combine_bits(coder, op, type, a, b);
    case Op::kMin:
    case Op::kMax: return extreme(coder, op, a, b);
    default: return add_or_multiply(coder, op, type, a, b);
  }
}

Real calculate(Coder& coder, Op op, Type type, Real a, Real b) {
  if (op == Op::kDivide) {
    coder.raw().jump_if(true, b, RealCondition::kEqual, make_real(coder, 0),
                        coder.fault(Fault::Kind::kDivision));
  }
  const Arithmetic arithmetic = op == Op::kAdd        ? Arithmetic::kAdd
                                : op == Op::kSubtract ? Arithmetic::kSubtract
                                : op == Op::kMultiply ? Arithmetic::kMultiply
                                                      : Arithmetic::kDivide;
  // A double has enough bits that rounding to it first never changes a float's result.
  return rounded_to(coder, coder.raw().compute(arithmetic, a, b), type);
}

Real negate(Coder& coder, Real value) {
  const Integer bits = bits_of(coder, value);
  return real_of(coder,
                 coder.compute(Operation::kXor, bits, constant(Int128{1} << 63), bits.range));
}

Integer scaled_quotient(Coder& coder, Integer a, int shift, Integer b, bool truncates) {
  refuse_zero(coder, b);
  const Integer quotient = coder.call(
      divide_scaled, {a, b, constant(shift), constant(truncates ? 1 : 0)}, kLong.range());
  return coder.require(quotient, {kNoQuotient + 1, INT64_MAX}, Fault::Kind::kOverflow);
}

Value convert(Coder& coder, const Value& value, Type from, Type to) {
  if (to == kBool) {
    const jit::Int truth = coder.raw().variable(Word{0});
    const jit::Label done = coder.label();
    jump_on_truth(coder, value, false, done);
    coder.raw().assign(truth, Word{1});
    coder.mark(done);
    return Integer{truth, to.range()};
  }
  if (const Real* real = std::get_if<Real>(&value)) {
    return to.is_real() ? Value{rounded_to(coder, *real, to)} : exact_from_real(coder, *real, to);
  }
  const auto& exact = std::get<Integer>(value);
  if (to.is_real()) return rounded_to(coder, real_from_exact(coder, exact, from), to);
  return exact_from_exact(coder, exact, from, to);
}

void jump_on_comparison(Coder& coder, std::pair<Integer, unsigned> a,
                        matcher::Comparison comparison, std::pair<Integer, unsigned> b,
                        jit::Label target) {
  const unsigned places = std::max(a.second, b.second);
  const Integer a_scale = constant(power_of_ten(places - a.second));
  const Integer b_scale = constant(power_of_ten(places - b.second));
  const Range both =
      union_of(product_of(a.first.range, a_scale.range), product_of(b.first.range, b_scale.range));
  if (kLong.range().holds(both) || kUnsignedLong.range().holds(both)) {
    const Integer left = coder.multiply(a.first, a_scale);
    return coder.jump_if(left, comparison, coder.multiply(b.first, b_scale), target);
  }
  const auto form_of = [](const std::pair<Integer, unsigned>& number) {
    return constant(2 * number.second + (number.first.range.least < 0 ? 1 : 0));
  };
  coder.jump_if(coder.call(compare_exactly, {a.first, form_of(a), b.first, form_of(b)}, {-1, 1}),
                comparison, constant(0), target);
}

void jump_on_comparison(Coder& coder, Real a, matcher::Comparison comparison, Real b, bool wanted,
                        jit::Label target) {
  coder.way_to(target);
  if (comparison.less == comparison.greater) {
    return coder.raw().jump_if(wanted == comparison.equal, a, RealCondition::kEqual, b, target);
  }
  if (comparison.greater) std::swap(a, b);
  coder.raw().jump_if(wanted, a, comparison.equal ? RealCondition::kAtMost : RealCondition::kLess,
                      b, target);
}

void jump_on_truth(Coder& coder, const Value& number, bool wanted, jit::Label target) {
  if (const Real* real = std::get_if<Real>(&number)) {
    return jump_on_comparison(coder, *real, kEqualTo, make_real(coder, 0), !wanted, target);
  }
  coder.jump_if(std::get<Integer>(number), wanted ? kEqualTo.negated() : kEqualTo, constant(0),
                target);
}

}  // namespace penstock::transform
