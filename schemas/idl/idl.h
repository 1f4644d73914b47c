#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "schemas/ndr/format.h"

/// OMG IDL files, and the event types that they declare. Errors and notes start with the file, line
/// and column.
namespace penstock::idl {

/// Of one file, and of the text with its includes and macros expanded.
inline constexpr std::size_t kMaxTextSize = std::size_t{4} << 20;
/// Bytes of files and macros that are read, each as often as it is included or used.
inline constexpr std::size_t kMaxScannedSize = std::size_t{32} << 20;
/// Of includes, macros, modules, parentheses, types and bases, each on its own.
inline constexpr std::size_t kMaxNesting = 32;
inline constexpr std::size_t kMaxIncludes = 4096;
inline constexpr std::size_t kMaxNames =
    32768;  ///< an enumerator has two: beside its enum, and in it
/// Each string, sequence, annotated integer and dimension of an array is a type too.
inline constexpr std::size_t kMaxTypes = 262144;
inline constexpr std::size_t kMaxNotes = 100;

/// What an event means beyond its fields.
enum class Role : std::uint8_t {
  kPlain,
  kStatus,  ///< passes to streams that include status
  kOpens,   ///< this and the next three are the steps of the life cycle
  kReduces,
  kCloses,
  kReplaces,
};

/// A struct as an event type: its layout, and what its annotations say. Fields are named as in the
/// format, and have not been looked for there.
struct Declaration {
  struct Lookup {
    std::string field;
    std::string by;
    std::string place;  ///< `file:line:column`
  };

  struct LifeCycle {
    std::string name;
    std::string id;
    std::string quantity;
    std::string successor;
    std::string place;
  };

  /// A branch of the struct's `@switch` union.
  struct MessageType {
    std::string name;
    std::vector<std::int64_t> labels;  ///< a `default` branch may have none
    Role role = Role::kPlain;
    std::string place;  ///< of one that has a role
  };

  /// As C lays the struct out on a 64-bit host, unless annotations say otherwise.
  ndr::FormatPtr format;
  std::vector<std::string> keys;  ///< the paths of the `@key` members, as in `id.symbol`
  std::string framing;            ///< from `@framing`; empty if it has none
  std::optional<Lookup> lookup;
  std::optional<LifeCycle> life_cycle;
  std::string discriminator;  ///< the field that `@switch` names; empty if there is none
  std::vector<MessageType> message_types;
  /// The file's constants by scoped name, each as a filter would spell its value.
  std::map<std::string, std::string> constants;
};

struct Tree;

/// A file that has been read whole, with all that it includes.
class Document {
 public:
  struct Options {
    std::vector<std::filesystem::path> include_folders;  ///< tried after the including file's own
    std::vector<std::string> defines;                    ///< `NAME` or `NAME=VALUE`
  };

  static Result<Document> read(const std::filesystem::path& file, const Options& options);
  static Result<Document> read(const std::filesystem::path& file) { return read(file, {}); }

  /// Opens no file, and so refuses `#include`.
  static Result<Document> parse(std::string_view text, std::string_view file_name);

  /// One text that `parse` reads to the same effect: includes pasted in, conditions decided.
  [[nodiscard]] const std::string& text() const;
  /// What was skipped, such as operations and unknown annotations.
  [[nodiscard]] const std::vector<std::string>& notes() const;
  /// The scoped names of the structs, in the order of the text.
  [[nodiscard]] std::vector<std::string> structs() const;

  /// The error for an unknown name suggests the nearest.
  [[nodiscard]] Result<Declaration> declare(std::string_view struct_name) const;

  [[nodiscard]] const Tree& tree() const { return *tree_; }

 private:
  explicit Document(std::shared_ptr<const Tree> tree) : tree_{std::move(tree)} {}

  std::shared_ptr<const Tree> tree_;
};

}  // namespace penstock::idl
