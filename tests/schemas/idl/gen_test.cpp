// Generated headers go through the machine's compilers, and their tables are read back.

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "client/description.h"
#include "schemas/idl/gen/header.h"
#include "schemas/idl/gen/names.h"
#include "schemas/ndr/fit.h"
#include "tests/schemas/idl/reading.h"
#include "tests/support/must.h"
#include "tests/support/scratch_folder.h"

namespace penstock::idl {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Generated : public ::testing::TestWithParam<Language> {
 protected:
  struct Pair {
    ndr::FormatPtr declared;
    ndr::FormatPtr compiled;
  };

  /// For each struct of the files, whose headers are all included together, and twice.
  std::vector<Pair> build(const std::vector<std::filesystem::path>& files) {
    std::vector<Pair> pairs;
    std::string includes;
    std::string types;
    for (const std::filesystem::path& file : files) {
      const Document document = must(Document::read(file));
      const Header header = must(generate_header(document, GetParam()));
      includes += fmt::format("#include \"{}\"\n",
                              folder_.write(file.stem().string() + ".h", header.text).string());
      const Names names{document.tree(), GetParam()};
      for (const std::string& name : document.structs()) {
        pairs.push_back({must(document.declare(name)).format});
        types += is_c() ? "&" + names.full(name) + "_type,"
                        : "&penstock::type_of<" + names.full(name) + ">(),";
      }
    }
    folder_.write("all", includes + includes + "const penstock_type* all[] = {" + types + "};\n");
    const std::string library = folder_.path() / "all.so";
    if (!compiles("-shared -fPIC -o " + library)) throw std::runtime_error{"it does not compile"};
    const std::unique_ptr<void, int (*)(void*)> loaded{dlopen(library.c_str(), RTLD_NOW), dlclose};
    const auto* all = static_cast<const penstock_type* const*>(dlsym(loaded.get(), "all"));
    for (Pair& pair : pairs) pair.compiled = must(client::format_of(**all++));
    return pairs;
  }

  [[nodiscard]] bool compiles(const std::string& options) const {
    const std::string command =
        fmt::format("{} {} -Iclient/include -Wall -Wextra -Wshadow -pedantic -Werror {}",
                    is_c() ? "cc -std=c11 -xc" : "c++ -std=c++20 -xc++",
                    (folder_.path() / "all").string(), options);
    return std::system(command.c_str()) == 0;
  }

  static bool is_c() { return GetParam() == Language::kC; }

  static void expect_same(const std::vector<Pair>& pairs) {
    EXPECT_FALSE(pairs.empty());
    for (const auto& [declared, compiled] : pairs) {
      EXPECT_EQ(sketch(*compiled), sketch(*declared));
      EXPECT_EQ(compiled->id(), declared->id()) << declared->root().name;
    }
  }

  support::ScratchFolder folder_;
};

TEST_P(Generated, StructsHaveTheFormatOfTheirIdl) {
  expect_same(build({"tests/schemas/idl/level.idl", "tests/schemas/idl/everything.idl"}));
  const std::string with_values = folder_.write("values.h", R"(
    #include "everything.h"
    static_assert(N == 2 && QUOTE == '\'' && sizeof(MOTTO) == 15, "constants");)");
  // Few machines have the 32-bit headers of the C++ library.
  const char* options = is_c() ? "-m32 -ffreestanding -Dstatic_assert=_Static_assert" : "";
  EXPECT_TRUE(compiles(fmt::format("-fsyntax-only {} -include {}", options, with_values)));
}

TEST_P(Generated, AMemberHasTheTypeOfItsTypedef) {
  expect_same(build(
      {folder_.write("book.idl", "typedef sequence<long> Sizes; struct Book { Sizes sizes; };")}));
  const std::string use = folder_.write("use.h", R"(
    #include "book.h"
    static inline void fill(Book* book, Sizes sizes) { book->sizes = sizes; })");
  EXPECT_TRUE(compiles("-fsyntax-only -include " + use));
}

TEST_P(Generated, NamesMakeWayForThoseOfTheCLibrary) {
  expect_same(build({folder_.write("library.idl", R"(
    struct time { long INT32_MAX; long index; };
    struct time_ { ::time time; };
    enum signal { EINVAL, EIO };
    module system { struct clock { ::time time; signal last; }; };)")}));
  EXPECT_TRUE(compiles("-fsyntax-only -include errno.h -include signal.h -include time.h"));
}

TEST_P(Generated, SoDoThoseOfOtherProjects) {
  const std::filesystem::path shared = "../shared/idl";
  if (!exists(shared)) GTEST_SKIP() << "there is no " << shared;
  expect_same(build({std::filesystem::directory_iterator{shared}, {}}));
}

TEST_P(Generated, AFeedsStructsFitItBothWays) {
  for (const auto& [declared, compiled] : build({"schemas/itch50.idl", "schemas/iex_tops.idl"})) {
    must(ndr::fit({*declared, "the IDL"}, {*compiled, "the struct"}));
    must(ndr::fit({*compiled, "the struct"}, {*declared, "the IDL"}));
  }
}

INSTANTIATE_TEST_SUITE_P(, Generated, ::testing::Values(Language::kC, Language::kCpp),
                         [](const auto& each) { return each.index == 0 ? "C" : "Cpp"; });

Result<Header> header_of(std::string_view text, Language language) {
  return generate_header(must(Document::parse(text, "t.idl")), language);
}

TEST(Generator, LeavesOutWhatNoEventCanHold) {
  const Header header =
      must(header_of("struct Bad { any a; }; typedef sequence<Bad> Worse; struct Good { long a; };",
                     Language::kC));
  EXPECT_THAT(header.notes,
              ElementsAre("t.idl:1:8: left out Bad: t.idl:1:18: an event cannot hold 'any'",
                          "t.idl:1:46: left out Worse: an event cannot hold Bad"));
  EXPECT_THAT(header.text, HasSubstr("struct Good"));
  EXPECT_THAT(header.text, Not(HasSubstr("Bad")));
  EXPECT_THAT(must(header_of("", Language::kC)).notes,
              ElementsAre("t.idl:1:1: there is no type or constant to write"));
}

TEST(Generator, RefusesNamesThatCWouldConfuse) {
  const std::string text = "module a { struct b {}; }; struct a_b {};";
  EXPECT_THAT(header_of(text, Language::kC).error().message,
              HasSubstr("t.idl:1:35: this needs the name 'a_b' in C"));
  EXPECT_TRUE(header_of(text, Language::kCpp));
}

}  // namespace
}  // namespace penstock::idl
