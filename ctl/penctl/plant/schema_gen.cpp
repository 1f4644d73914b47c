#include <cstdio>
#include <filesystem>
#include <fstream>

#include "base/file_descriptor.h"
#include "ctl/penctl/commands.h"
#include "ctl/printable.h"
#include "schemas/idl/gen/header.h"

namespace penstock::penctl {
namespace {

Result<idl::Language> parse_language(std::string_view text) {
  if (text == "c") return idl::Language::kC;
  if (text == "c++") return idl::Language::kCpp;
  return fail("expected c or c++, not '{}'", text);
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) fmt::print(stderr, "note: {}\n", ctl::printable(note));
}

class GenerateHeader : public Command {
  Usage usage() override {
    return {.words = "schema gen",
            .summary = "Write a C or C++ header with the types of an IDL file; needs no daemon",
            .flags = {{"FILE", "", &file_, "The IDL file", true},
                      {"--lang", "c|c++", parsed(&language_, parse_language),
                       "The header's language (default: c++)"},
                      {"--out", "FILE", &out_, "Where to write it (default: standard output)"},
                      {"-I", "DIR", ctl::each_parsed(&options_.include_folders, ctl::as_given),
                       "Look for included files here too"},
                      {"-D", "NAME[=VALUE]", ctl::each_parsed(&options_.defines, ctl::as_given),
                       "Define a macro"}},
            .examples = {"penctl schema gen quote.idl --out quote.hpp",
                         "penctl schema gen quote.idl --lang c --out quote.h"}};
  }

  Result<> run(const Context& /*context*/) override {
    TRY_ASSIGN(const idl::Document document, idl::Document::read(file_, options_));
    print_notes(document.notes());
    TRY_ASSIGN(const idl::Header header, idl::generate_header(document, language_));
    print_notes(header.notes);
    if (out_) return save(header.text, *out_);
    fmt::print("{}", header.text);
    return {};
  }

  [[nodiscard]] Result<> save(const std::string& text, const std::string& path) const {
    if (std::error_code ignored; std::filesystem::equivalent(path, file_, ignored)) {
      return fail("--out {} is the IDL file itself", path);
    }
    std::ofstream out{path};
    if (out << text << std::flush) return {};
    return fail("cannot write {}: {}", path, errno_text());
  }

  std::string file_;
  idl::Language language_ = idl::Language::kCpp;
  std::optional<std::string> out_;
  idl::Document::Options options_;
};

}  // namespace

void add_schema_gen(Commands& commands) { commands.push_back(std::make_unique<GenerateHeader>()); }

}  // namespace penstock::penctl
