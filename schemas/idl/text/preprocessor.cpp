#include "schemas/idl/text/preprocessor.h"

#include <algorithm>
#include <map>
#include <set>

#include "schemas/idl/syntax/expression.h"
#include "schemas/idl/text/files.h"
#include "schemas/idl/text/macros.h"

namespace penstock::idl {
namespace {

namespace fs = std::filesystem;

/// A line that starts with `#`, without its comments and with its continuations.
struct Directive {
  std::string name;
  std::string operand;
  Place place;
};

/// An `#if` that has not met its `#endif`.
struct Condition {
  Place place;
  bool is_active = false;
  bool is_settled = false;  ///< no later branch can be taken
  bool has_else = false;
};

using Conditions = std::vector<Condition>;

bool is_active(const Conditions& open) { return open.empty() || open.back().is_active; }

Directive read_directive(const File& file, std::size_t begin) {
  std::string line;
  std::string_view rest = std::string_view{file.text}.substr(begin + 1);
  while (!rest.empty() && rest[0] != '\n') {
    const bool continues = rest.starts_with("\\\n");
    const std::string_view piece = continues ? rest.substr(0, 2) : first_piece(rest);
    line += continues || is_comment(piece) ? " " : piece;
    rest.remove_prefix(piece.size());
  }
  const std::string_view words = trimmed(line);
  const std::string_view name = first_piece(words);
  return {.name = std::string{name},
          .operand = std::string{trimmed(words.substr(name.size()))},
          .place = {&file, {begin, file.text.size() - rest.size()}}};
}

Result<> at(Place place, const Result<>& result) {
  if (!result) return place.mistake(result.error().message);
  return {};
}

class Preprocessor {
 public:
  /// Without options it opens no file.
  Preprocessor(const Document::Options* options, Tree& tree) : options_{options}, tree_{tree} {}

  Result<> define(std::string definition) {
    const std::string given = definition;
    const std::size_t equals = definition.find('=');
    if (equals == std::string::npos) {
      definition += " 1";
    } else {
      definition[equals] = ' ';
    }
    if (macros_.define(definition)) return {};
    return fail("cannot define '{}': expected NAME or NAME=VALUE", given);
  }

  Result<> run(File root) {
    const File& file = tree_.files.emplace_back(std::move(root));
    if (options_ != nullptr) loaded_[identity_of(file.name)] = &file;
    TRY(scan(file));
    tree_.source.copy({&file, {file.text.size(), file.text.size()}});
    return {};
  }

 private:
  Result<> scan(const File& file) {
    Conditions open;
    bool starts_line = true;
    for (std::size_t next = 0; next < file.text.size();) {
      const std::string_view piece = first_piece(std::string_view{file.text}.substr(next));
      Place place{&file, {next, next + piece.size()}};
      if (piece.starts_with("/*") && !piece.substr(2).ends_with("*/")) {
        return place.mistake("this comment is never closed");
      }
      if (piece == "#" && starts_line) {
        const Directive directive = read_directive(file, next);
        place = directive.place;
        TRY(obey(directive, open));
      } else if (!is_active(open)) {
        leave_out(place);
      } else if (macros_.has(piece)) {
        TRY(expand(place));
      } else {
        tree_.source.copy(place);
      }
      if (tree_.source.text().size() > kMaxTextSize) {
        return place.mistake(fmt::format("the text grows past {} MiB", kMaxTextSize >> 20));
      }
      starts_line = piece == "\n" || (starts_line && (trimmed(piece).empty() || is_comment(piece)));
      next = place.range.end;
    }
    if (!open.empty()) return open.back().place.mistake("this has no #endif");
    return {};
  }

  void leave_out(Place place) {
    if (depth_ > 0) return;
    tree_.source.substitute(std::string(std::ranges::count(place.text(), '\n'), '\n'), place);
  }

  /// Widens `place` over the macro's arguments.
  Result<> expand(Place& place) {
    std::string_view rest = std::string_view{place.file->text}.substr(place.range.begin);
    std::string expansion;
    TRY(at(place, macros_.expand_first(rest, expansion)));
    place.range.end = place.file->text.size() - rest.size();
    tree_.source.substitute(expansion, place);
    return {};
  }

  Result<> obey(const Directive& directive, Conditions& open) {
    const auto& [name, operand, place] = directive;
    leave_out(place);
    if (name == "if" || name == "ifdef" || name == "ifndef") {
      open.push_back({.place = place, .is_settled = !is_active(open)});
      return choose(directive, open.back());
    }
    if (name == "elif" || name == "else" || name == "endif") {
      if (open.empty()) return place.mistake(fmt::format("#{} has no #if", name));
      if (name != "endif") return choose(directive, open.back());
      open.pop_back();
      return {};
    }
    if (!is_active(open) || name.empty()) return {};
    if (name == "include") return include(directive);
    if (name == "define") return at(place, macros_.define(operand));
    if (name == "error") return place.mistake("the file stops itself with #error");
    if (name == "undef") {
      macros_.undefine(operand);
    } else if (name == "pragma") {
      pragma(directive);
    } else if (name == "warning" || name == "line" || name == "ident") {
      tree_.notes.add(place, fmt::format("skipped #{}", name));
    } else {
      return place.mistake("unknown directive");
    }
    return {};
  }

  Result<> choose(const Directive& directive, Condition& condition) {
    if (condition.has_else) return directive.place.mistake("only #endif can follow #else");
    condition.has_else = directive.name == "else";
    condition.is_active = false;
    if (condition.is_settled) return {};
    TRY_ASSIGN(condition.is_active, holds(directive));
    condition.is_settled = condition.is_active;
    return {};
  }

  Result<bool> holds(const Directive& directive) {
    const auto& [name, operand, place] = directive;
    if (name == "else") return true;
    if (name.ends_with("def")) {
      const std::string_view macro = first_piece(operand);
      if (!is_word(macro)) return place.mistake(fmt::format("#{} needs a name", name));
      return macros_.has(macro) == (name == "ifdef");
    }
    std::string text;
    for (std::string_view rest = operand; !rest.empty();) {
      const bool asks = first_piece(rest) == "defined";
      TRY(at(place, asks ? expand_defined(rest, text) : macros_.expand_first(rest, text)));
    }
    Source expression;
    expression.substitute(text, place);
    return read_condition(Cursor{expression});
  }

  /// `defined(NAME)` becomes `(1)` or `(0)`.
  Result<> expand_defined(std::string_view& text, std::string& out) const {
    text = trimmed(text.substr(first_piece(text).size()));
    if (text.starts_with('(')) {
      out += '(';
      text = trimmed(text.substr(1));
    }
    const std::string_view name = first_piece(text);
    if (!is_word(name)) return fail("'defined' needs a name");
    out += macros_.has(name) ? " 1 " : " 0 ";
    text.remove_prefix(name.size());
    return {};
  }

  void pragma(const Directive& directive) {
    const std::string_view name = first_piece(directive.operand);
    if (name == "once") {
      read_once_.insert(directive.place.file);
    } else if (name == "keylist" || name == "DCPS_DATA_KEY") {
      std::string words = directive.operand.substr(name.size());
      std::ranges::replace_if(
          words, [](char c) { return c == '"' || c == '\n'; }, ' ');
      tree_.source.substitute("#pragma keylist" + words, directive.place);
    } else {
      tree_.notes.add(directive.place,
                      fmt::format("skipped #pragma {}", is_word(name) ? name : ""));
    }
  }

  Result<> include(const Directive& directive) {
    const Place place = directive.place;
    if (options_ == nullptr) return place.mistake("#include needs a file, and this is only a text");
    if (depth_ == kMaxNesting) {
      return place.mistake(fmt::format(
          "includes nest at most {} deep; does a file lack its include guard?", kMaxNesting));
    }
    if (++includes_ > kMaxIncludes) {
      return place.mistake(fmt::format("there are more than {} includes", kMaxIncludes));
    }
    TRY_ASSIGN(const fs::path path, find(directive));
    const File*& file = loaded_[identity_of(path)];
    if (file == nullptr) {
      Result<File> loaded = load_file(path);
      if (!loaded) return place.mistake(loaded.error().message);
      file = &tree_.files.emplace_back(std::move(*loaded));
    }
    if (read_once_.contains(file)) return {};
    TRY(at(place, budget_.spend(file->text.size())));
    ++depth_;
    TRY(scan(*file));
    --depth_;
    tree_.source.substitute("\n", place);
    return {};
  }

  [[nodiscard]] Result<fs::path> find(const Directive& directive) const {
    const std::string& quoted = directive.operand;
    if (quoted.size() < 3 || !((quoted.front() == '"' && quoted.back() == '"') ||
                               (quoted.front() == '<' && quoted.back() == '>'))) {
      return directive.place.mistake("expected #include \"FILE\" or #include <FILE>");
    }
    std::string name = quoted.substr(1, quoted.size() - 2);
    std::ranges::replace(name, '\\', '/');
    std::vector<fs::path> folders = options_->include_folders;
    folders.insert(folders.begin(), fs::path{directive.place.file->name}.parent_path());
    for (const fs::path& folder : folders) {
      std::error_code ignored;
      if (fs::is_regular_file(folder / name, ignored)) return folder / name;
    }
    return directive.place.mistake("cannot find this file; name its folder with -I");
  }

  static fs::path identity_of(const fs::path& path) {
    std::error_code error;
    const fs::path canonical = fs::canonical(path, error);
    return error ? path : canonical;
  }

  const Document::Options* options_;
  Tree& tree_;
  ScanBudget budget_;
  Macros macros_{budget_};
  std::map<fs::path, const File*> loaded_;
  std::set<const File*> read_once_;
  std::size_t depth_ = 0;
  std::size_t includes_ = 0;
};

}  // namespace

Result<> preprocess_file(const fs::path& file, const Document::Options& options, Tree& tree) {
  Preprocessor preprocessor{&options, tree};
  for (const std::string& definition : options.defines) TRY(preprocessor.define(definition));
  TRY_ASSIGN(File root, load_file(file));
  return preprocessor.run(std::move(root));
}

Result<> preprocess_text(std::string_view text, std::string_view file_name, Tree& tree) {
  TRY_ASSIGN(File root, decode_file(text, file_name));
  return Preprocessor{nullptr, tree}.run(std::move(root));
}

}  // namespace penstock::idl
