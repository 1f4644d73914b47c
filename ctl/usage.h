#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/result.h"

/// Command lines, declared as data.
namespace penstock::ctl {

/// What a program exits with.
enum ExitCode { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

struct Flag {
  /// A `bool` takes no value, and a vector takes one each time that the flag is given.
  using Target =
      std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*,
                   std::optional<std::uint64_t>*, std::optional<double>*>;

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
