#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/schemas/idl/reading.h"
#include "tests/support/must.h"
#include "tests/support/scratch_folder.h"

namespace penstock::idl {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(IdlPreprocessor, DecidesConditions) {
  EXPECT_EQ(sketch(R"(
    #define TWO 2
    #define GONE
    #undef GONE
    struct T {
    #if defined(GONE) || !defined TWO
      it's not read
      #if 1 / 0
      #else
      #error not this either
      #endif
    #elif TWO * 2 > 3 && \
          UNKNOWN == 0 // so this
      long a;
    #else
      long b;
    #endif
    /*
    #error in a comment
    */ # ifndef GONE
      long c;
    #endif
    };)"),
            "a@0:i4 c@4:i4 =8");
}

TEST(IdlPreprocessor, ExpandsMacros) {
  EXPECT_EQ(sketch(R"(
    #define N (M + 1)
    #define M 2
    #define self self
    #define MAX(a, b) ((a) * ((a) >= (b)) + (b) * ((a) < (b)))
    #define PAIR(type, name) type name ## _low; type name##_high
    struct T { char self[N]; char x[MAX(MAX(1, 5), N)]; PAIR(short, M); char MAX; };)"),
            "self@0:t3 x@3:t5 M_low@8:i2 M_high@10:i2 MAX@12:t1 =14");
}

TEST(IdlPreprocessor, RefusesWithThePlace) {
  std::string bomb = "#define A0 x\n";
  std::string chain = bomb;
  for (int i = 0; i < 30; ++i) bomb += fmt::format("#define A{1} A{0} A{0}\n", i, i + 1);
  for (int i = 0; i < 40; ++i) chain += fmt::format("#define A{1} A{0}\n", i, i + 1);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\n#ifdef A\n", "2:1: this has no #endif"},
      {"#endif", "1:1: #endif has no #if"},
      {"#if 1\n#else\n#else\n", "3:1: only #endif can follow #else"},
      {"#if 1 +\n#endif", "1:1: expected a value, found the end"},
      {"#inclde <a>", "1:1: unknown directive"},
      {"#error no", "1:1: the file stops itself"},
      {"#include \"a.idl\"", "1:1: #include needs a file"},
      {"struct T {}; /*/", "1:14: this comment is never closed"},
      {"#define F(a) a\nF(1, 2)", "2:1: F takes 1 arguments, not 2"},
      {"#define LONG_NAME long\nstruct T { LONG_NAME a b; };", "2:24: expected ';', found 'b'"},
      {"#define BAD Money\nstruct T { BAD a; };", "2:12: unknown type 'Money'"},
      {bomb + "A30", "32:1: includes and macros expand to more than 32 MiB"},
      {chain + "A40", "42:1: macros nest at most 32 deep"},
      {std::string(kMaxTextSize + 1, ' '), "1:1: an IDL file has at most 4 MiB"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal_of(text), StartsWith("t.idl:" + message));
  }
}

TEST(IdlFiles, LoadAsEditorsSaveThem) {
  const std::string windows = "#define N 2\r\n\r\nstruct T {\r\n\tlong a[N]; //@key\r\n};";
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char letter : windows) {
    little += {letter, '\0'};
    big += {'\0', letter};
  }
  for (const std::string& text :
       {windows, "\xEF\xBB\xBF" + windows, little, big, "// \xA9 1998\n" + windows}) {
    const Declaration t = must(declare_t(text));
    EXPECT_EQ(sketch(*t.format), "a@0:[2]i4 =8");
    EXPECT_EQ(t.keys.size(), 1);
  }
}

TEST(IdlIncludes, AreFoundAndPastedIntoOneText) {
  const support::ScratchFolder folder;
  folder.write("lib/guarded.idl", "#ifndef G\n#define G\nstruct G1 { char c[N]; };\n#endif");
  folder.write("near/once.idl",
               "#pragma once\n#include <guarded.idl>\nstruct O {}; // no line end");
  const auto main = folder.write("main.idl", R"(
    #include "near/once.idl"
    #include "near\..\near\once.idl"
    #include "guarded.idl"
    #if FLAG
    struct T { G1 g; O o; };
    #pragma keylist T g.c
    #endif)");
  const Document document = must(Document::read(
      main, {.include_folders = {folder.path() / "lib"}, .defines = {"N=3", "FLAG"}}));
  const Declaration read = must(document.declare("T"));
  EXPECT_EQ(sketch(*read.format), "g@0:{c@0:t3 =3} o@3:{=1} =4");
  const Declaration stored = must(declare_t(document.text()));
  EXPECT_EQ(stored.format->id(), read.format->id());
  EXPECT_EQ(stored.keys, read.keys);
}

TEST(IdlIncludes, ErrorsNameTheFileThatHasThem) {
  const support::ScratchFolder folder;
  const auto error_of = [&](std::string_view text) {
    return Document::read(folder.write("main.idl", text)).error().message;
  };
  folder.write("bad.idl", "\n\nstruct {");
  EXPECT_THAT(error_of("#include \"bad.idl\""), HasSubstr("bad.idl:3:8: expected the type's name"));
  EXPECT_THAT(error_of("\n#include <orb.idl>"), HasSubstr("main.idl:2:1: cannot find this file"));
  EXPECT_THAT(error_of("#include \"main.idl\""), HasSubstr("includes nest at most 32 deep"));
  EXPECT_THAT(Document::read(folder.path()).error().message, HasSubstr("Is a directory"));
}

}  // namespace
}  // namespace penstock::idl
