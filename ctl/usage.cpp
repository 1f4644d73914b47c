#include "ctl/usage.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "base/diagnostic.h"
#include "base/number.h"
#include "ctl/completion.h"
#include "ctl/manual.h"
#include "ctl/printable.h"

namespace penstock::ctl {
namespace {

CLI::Option* add(CLI::App& app, const Flag& flag, bool* target) {
  return app.add_flag_callback(
      flag.name, [target] { *target = true; }, flag.help);
}

CLI::Option* add(CLI::App& app, const Flag& flag, const Reader& reader) {
  const CLI::callback_t take = [reader, name = flag.name](const CLI::results_t& given) {
    for (const std::string& text : given) {
      const Result<> read = reader.read(text);
      if (!read) throw CLI::ValidationError{name, read.error().message};
    }
    return true;
  };
  CLI::Option* option = app.add_option(flag.name, take, flag.help);
  return reader.repeats ? option->take_all() : option;
}

// CLI11's own conversion reads -1 as a huge count, and 010 as eight.
template <typename Number>
Result<Number> parse_number(std::string_view text) {
  if (const auto number = number_in<Number>(text); number && std::isfinite(*number)) return *number;
  return fail("'{}' is not a {}", text, std::is_integral_v<Number> ? "count" : "number");
}

template <typename T>
CLI::Option* add(CLI::App& app, const Flag& flag, T* target) {
  if constexpr (std::is_assignable_v<T&, std::string>) {
    return add(app, flag, parsed(target, as_given));
  } else {
    return add(app, flag, parsed(target, parse_number<typename T::value_type>));
  }
}

void describe(CLI::App& app, const Usage& usage) {
  app.description(usage.summary);
  for (const Flag& flag : usage.flags) {
    CLI::Option* option =
        std::visit([&](const auto& target) { return add(app, flag, target); }, flag.target);
    option->type_name(flag.value)->required(flag.required);
    for (const std::string& other : flag.excludes) option->excludes(other);
  }
  app.footer(usage.examples.empty()
                 ? ""
                 : fmt::format("Examples:\n  {}", fmt::join(usage.examples, "\n  ")));
}

CLI::App* add_command(CLI::App& program, const Usage& usage) {
  const std::size_t space = usage.words.find(' ');
  CLI::App* parent = &program;
  if (space != std::string::npos) parent = program.get_subcommand(usage.words.substr(0, space));
  CLI::App* command = parent->add_subcommand(usage.words.substr(space + 1));
  describe(*command, usage);
  const std::string shared =
      fmt::format("See '{} --help' for the options that all commands take.", program.get_name());
  command->footer(usage.examples.empty() ? shared : command->get_footer() + "\n\n" + shared);
  return command;
}

/// The last command or group that the arguments named, and the words that lead to it.
std::pair<const CLI::App*, std::string> innermost(const CLI::App& program) {
  const CLI::App* app = &program;
  std::string words = program.get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    words += " " + app->get_name();
  }
  return {app, words};
}

/// CLI11 reports what is missing before what it did not understand, which is the likelier cause.
std::string explain(const CLI::App& program, const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<std::string> extras = program.remaining(/*recurse=*/true);
  if (extras.empty()) return error.what();
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  for (const CLI::Option* option : app.get_options()) names.push_back(option->get_name());
  const std::vector<std::string_view> known{names.begin(), names.end()};
  return fmt::format("unexpected '{}'{}", extras.front(), did_you_mean(extras.front(), known));
}

/// `PROGRAM --generate man`, `bash` or `zsh`, which is for the build and so is not in the help.
Result<> generate(const Grammar& grammar, std::string_view what) {
  if (what == "man") {
    std::cout << manual_page(grammar);
  } else if (what == "bash") {
    std::cout << bash_completion(grammar);
  } else if (what == "zsh") {
    std::cout << zsh_completion(grammar);
  } else {
    return fail("--generate takes man, bash or zsh, not '{}'", what);
  }
  if (!std::cout.flush()) return fail("cannot write the output");
  return {};
}

}  // namespace

Reader only_word(bool* given, std::string word) {
  return parsed(given, [word = std::move(word)](std::string_view text) -> Result<bool> {
    if (text == word) return true;
    return fail("the only choice is '{}', not '{}'", word, text);
  });
}

Parsed parse_command_line(const Grammar& grammar, std::span<const char* const> arguments) {
  if (arguments.size() == 3 && arguments[1] == std::string_view{"--generate"}) {
    return {.exit = conclude(generate(grammar, arguments[2]))};
  }
  CLI::App program{"", grammar.program.words};
  program.fallthrough();
  program.get_formatter()->label("REQUIRED", "(required)");
  program.set_version_flag("--version", grammar.program.words + " " PENSTOCK_VERSION);
  describe(program, grammar.program);
  if (!grammar.commands.empty()) program.require_subcommand(1);
  for (const Usage& group : grammar.groups) add_command(program, group)->require_subcommand(1);
  std::vector<const CLI::App*> commands;
  commands.reserve(grammar.commands.size());
  for (const Usage& usage : grammar.commands) commands.push_back(add_command(program, usage));

  try {
    program.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& request) {
    program.exit(request);
    return {.exit = kSuccess};
  } catch (const CLI::ParseError& error) {
    const auto [app, words] = innermost(program);
    print_error(fmt::format("{}\nSee '{} --help'.", explain(program, *app, error), words));
    return {.exit = kWrongUsage};
  }
  const auto chosen = std::ranges::find(commands, innermost(program).first);
  return {.command = static_cast<std::size_t>(chosen - commands.begin())};
}

void print_error(std::string_view message) {
  std::cerr << "error: " << printable_lines(message) << '\n';
}

ExitCode conclude(const Result<>& outcome) {
  if (outcome) return kSuccess;
  std::fflush(stdout);
  print_error(outcome.error().message);
  return kFailure;
}

}  // namespace penstock::ctl
