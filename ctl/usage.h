#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.h"

/// Command lines, declared as data.
namespace penstock::ctl {

/// What a program exits with.
enum ExitCode { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

/// Takes a value that has a form of its own, such as a duration. Its error is wrong usage.
struct Reader {
  std::function<Result<>(std::string_view)> read;
  bool repeats = false;
};

template <typename T, typename Parse>
Reader parsed(T* target, Parse parse) {
  return {.read = [=](std::string_view text) -> Result<> {
    TRY_ASSIGN(*target, parse(text));
    return {};
  }};
}

/// Takes a value each time that the flag is given.
template <typename T, typename Parse>
Reader each_parsed(std::vector<T>* target, Parse parse) {
  return {
      .read =
          [=](std::string_view text) { return parsed(&target->emplace_back(), parse).read(text); },
      .repeats = true};
}

inline Result<std::string> as_given(std::string_view text) { return std::string{text}; }

/// For a flag whose value can only be `word`.
Reader only_word(bool* given, std::string word);

struct Flag {
  /// A `bool` takes no value.
  using Target = std::variant<bool*, std::string*, std::optional<std::string>*,
                              std::optional<std::uint64_t>*, std::optional<double>*, Reader>;

  std::string name;   ///< `--to`, or `FILE` for a positional argument
  std::string value;  ///< what the help calls a flag's value, such as `ADDR:PORT`
  Target target;      ///< left as it is unless the flag is given
  std::string help;
  bool required = false;
  std::vector<std::string> excludes;  ///< earlier flags that cannot be given with this one
};

/// A program or one of its commands.
struct Usage {
  std::string words;  ///< `scan`, or `sub add`
  std::string summary;
  std::vector<Flag> flags;
  std::vector<std::string> examples;  ///< whole command lines
};

struct Grammar {
  /// Its flags may stand before or after a command's words.
  Usage program;
  /// First words, such as `sub`, that only lead to commands.
  std::vector<Usage> groups;
  std::vector<Usage> commands;
};

struct Parsed {
  /// Set if the program has nothing left to do: help, the version or a mistake has been printed.
  std::optional<ExitCode> exit;
  std::size_t command = 0;  ///< an index into `Grammar::commands`
};

/// Fills the targets of the flags that `arguments`, which are main's, give.
Parsed parse_command_line(const Grammar& grammar, std::span<const char* const> arguments);

/// Prints `error: ` and the message on standard error.
void print_error(std::string_view message);

/// Prints the error, if there is one.
ExitCode conclude(const Result<>& outcome);

}  // namespace penstock::ctl
