#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "base/result.h"
#include "matcher/language/expression.h"
#include "matcher/transform/type.h"
#include "schemas/schema.h"

/// Users' blocks of C over `input` and `output`, as docs/transforms.md describes them.
namespace penstock::transform {

inline constexpr std::size_t kMaxCodeSize = std::size_t{32} << 10;
inline constexpr std::size_t kMaxNesting = 64;
/// Of operators that are each other's operands, as in a long sum.
inline constexpr std::size_t kMaxHeight = 256;
inline constexpr std::size_t kMaxVariables = 256;
inline constexpr std::size_t kMaxDimensions = 4;
inline constexpr std::size_t kMaxLocalBytes = std::size_t{1} << 20;
/// For one key, and again for all that is `static`.
inline constexpr std::size_t kMaxStateBytes = std::size_t{64} << 10;
/// The room of a `string` that outlasts its event.
inline constexpr std::uint32_t kKeptStringSize = 64;

enum class Op : std::uint8_t {
  kConstant,
  kPlace,   ///< the operands are its indices
  kHas,     ///< of a place
  kLength,  ///< of a place with elements, or of a string
  kLetter,  ///< a string and a position, which may be anything below `integer` too
  kConvert,
  kNegate,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
  kAbs,
  kMin,
  kMax,
  kJoin,
  kSubstring,
  kCall,
  kCompare,
  kNot,
  kAnd,
  kOr,
  kChoose,
  kComma,
  kAssign,    ///< a place and a value
  kPrevious,  ///< inside that value: what the place held
  kCopy,      ///< to one aggregate from another
  kResize,
  // Statements.
  kBlock,
  kDeclare,  ///< a variable's first values, flattened; the rest of it is zero
  kIf,
  kWhile,  ///< a condition, a body and a step
  kDoWhile,
  kSwitch,  ///< a value, and then statements and cases
  kCase,
  kDefault,
  kBreak,
  kContinue,
  kReturn,
  kEmit,
};

using NodeId = std::uint32_t;
using VariableId = std::uint32_t;

struct Builtin;

/// Something that holds a value. With its indices, it names one.
struct Place {
  enum class Root : std::uint8_t { kInput, kOutput, kVariable };

  Root root = Root::kVariable;
  VariableId variable = 0;
  schemas::FieldId field = schemas::kNoField;  ///< none for the whole event
  bool is_letter = false;                      ///< the last index is into the field's characters
};

struct Node {
  Op op = Op::kConstant;
  Type type;
  std::vector<NodeId> operands;
  TextRange range;
  std::uint32_t height = 1;
  bool assigns = false;  ///< it or any of its operands

  Place place;
  matcher::Comparison comparison;
  const Builtin* builtin = nullptr;
  bool reads_first = false;  ///< an assignment whose value has a `kPrevious`
  bool gives_previous = false;
  bool truncates = false;  ///< a quotient of decimals, which otherwise rounds

  // Of a constant.
  Int128 integer = 0;  ///< without its decimal point
  double real = 0;
  std::string text;
  /// A literal such as 1.05 is a double, but beside a decimal it is `integer` with these places.
  std::optional<std::uint8_t> exact_places;
  bool is_parameter = false;
};

struct Variable {
  enum class Storage : std::uint8_t {
    kRegister,
    kLocal,
    kState,   ///< one for each key
    kStatic,  ///< one for all
  };

  std::string name;
  Type type;  ///< of an array's elements
  std::vector<std::uint32_t> dimensions;
  Storage storage = Storage::kRegister;
  std::uint32_t offset = 0;

  /// In bytes, of what this many indices leave.
  [[nodiscard]] std::size_t size(std::size_t indices = 0) const;

  friend bool operator==(const Variable&, const Variable&) = default;
};

/// Values by name, as a user types them.
using Parameters = std::map<std::string, std::string>;

struct Source {
  std::string name = "code";  ///< what errors call it
  std::string code;
  Parameters parameters;
  schemas::SchemaPtr input;
  schemas::SchemaPtr output;  ///< null for a filter
  /// The values that other code had, which hold for any parameter of the same name here.
  Parameters earlier_parameters;
};

/// A parsed and typed transform. Immutable, so any thread may use it.
struct Program {
  Source source;
  std::vector<Node> nodes;
  NodeId root = 0;
  std::vector<Variable> variables;
  Parameters parameters;  ///< every one, with the value that it has

  // What a key's state, and the static variables, start as.
  std::vector<std::byte> first_state;
  std::vector<std::byte> first_statics;

  [[nodiscard]] bool has_state() const { return !first_state.empty() || !first_statics.empty(); }
  /// Whether it can go on with the other's state: the same variables, in the same order.
  [[nodiscard]] bool has_state_like(const Program& other) const;
  [[nodiscard]] bool reads(schemas::FieldId field) const;

  [[nodiscard]] const schemas::Schema& schema_of(const Place& place) const {
    return place.root == Place::Root::kInput ? *source.input : *source.output;
  }
  /// The text after its name, line and column, and then the code with a caret.
  [[nodiscard]] Failure mistake(TextRange range, std::string_view text) const;
};

using ProgramPtr = std::shared_ptr<const Program>;

/// Also refuses a parameter that the code does not declare, or that does not fit its type.
Result<ProgramPtr> parse(Source source);

/// How a program sees a field. An integer reads as a `long`, so that a difference can be negative.
Type type_of(const schemas::Field& field);

}  // namespace penstock::transform
