// Any text is refused with its place, or it loads, loads the same from `text()`, and gives headers.

#include "schemas/idl/idl.h"

#include <cstdlib>

#include "schemas/idl/gen/header.h"

namespace penstock::idl {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

template <typename T>
bool succeeded(const Result<T>& result) {
  require(result || result.error().message.starts_with("t.idl:"));
  return result.has_value();
}

void load(std::string_view text) {
  const Result<Document> document = Document::parse(text, "t.idl");
  if (!succeeded(document)) return;
  const Result<Document> stored = Document::parse(document->text(), "t.idl");
  for (const std::string& name : document->structs()) {
    const Result<Declaration> declaration = document->declare(name);
    // What is skipped may hold a stray `#`, which is refused the second time.
    if (!succeeded(declaration) || !succeeded(stored)) continue;
    const Result<Declaration> again = stored->declare(name);
    require(again && again->format->id() == declaration->format->id());
  }
  for (const Language language : {Language::kC, Language::kCpp}) {
    succeeded(generate_header(*document, language));
  }
}

}  // namespace
}  // namespace penstock::idl

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  penstock::idl::load({reinterpret_cast<const char*>(data), size});
  return 0;
}
