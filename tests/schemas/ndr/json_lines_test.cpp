#include "schemas/ndr/json_lines.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "schemas/ndr/value.h"
#include "tests/support/formats.h"

namespace penstock::ndr {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

/// The `s` of each event, then any error, and where the text was cut.
std::vector<std::string> read(std::string_view file, std::size_t piece_size = 1 << 20) {
  const FormatPtr format = shapes::format_of(shapes::record({{"s", shapes::string()}}));
  JsonLines lines{format, {}};
  std::vector<std::string> found;
  for (bool is_finished = false;;) {
    const Result<std::optional<Bytes>> event = lines.next();
    if (!event) found.push_back(event.error().message);
    if (lines.cut_at()) found.push_back(std::to_string(lines.cut_at().value_or(0)));
    if (!event || (is_finished && !*event)) return found;
    if (*event) {
      const Value root{*format, event->value()};
      found.emplace_back(root.member(format->root().members[0]).text());
    } else if (file.empty()) {
      lines.finish();
      is_finished = true;
    } else {
      lines.feed(bytes_of(file.substr(0, piece_size)));
      file.remove_prefix(std::min(piece_size, file.size()));
    }
  }
}

std::string utf16(std::u16string_view text, std::endian order) {
  std::string file(2 * text.size(), '\0');
  for (std::size_t i = 0; i < text.size(); ++i) {
    store<std::uint16_t>(reinterpret_cast<std::byte*>(&file[2 * i]), text[i], order);
  }
  return file;
}

TEST(JsonLines, ReadsFilesAsEditorsSaveThemInPiecesOfAnySize) {
  // U+0A0D is made of the bytes of a line's end.
  const std::u16string_view wide = u"\uFEFF{\"s\":\"\u0A0D\"}\r\n\r\n{\"s\":\"😀\"}\r\n7";
  for (const std::string& file : {
           "{\"s\":\"\u0A0D\"}\n\n{\"s\":\"😀\"}\n7\n"s,
           "\uFEFF {\"s\":\"\u0A0D\"}\r\n \t\r\n\uFEFF{\"s\":\"😀\"} \r\n7"s,
           "{\"s\":\"\u0A0D\"}\r\r{\"s\":\"😀\"}\r7\r"s,
           utf16(wide, std::endian::little),
           utf16(wide, std::endian::big),
           utf16(wide.substr(1), std::endian::little),
           utf16(wide.substr(1), std::endian::big),
       }) {
    EXPECT_TRUE(JsonLines::recognises(bytes_of(file)));
    for (const std::size_t piece_size : {1, 2, 3, 7, 100}) {
      EXPECT_THAT(read(file, piece_size),
                  ElementsAre("\u0A0D", "😀", "line 4: expected an object, not 7"));
    }
  }
}

TEST(JsonLines, RecognisesNoOtherText) {
  EXPECT_FALSE(JsonLines::recognises(bytes_of("\nname,filter\n")));
  EXPECT_FALSE(JsonLines::recognises(bytes_of("\0\14S\0\0\0"s)));
  EXPECT_FALSE(JsonLines::recognises(bytes_of("\0{\0\0\0\7"s)));
}

TEST(JsonLines, TellsACutFromABadLine) {
  EXPECT_THAT(read("{\"s\":\"a\"}\r\n{\"s\":\"b"), ElementsAre("a", HasSubstr("line 2"), "11"));
  EXPECT_THAT(read("{\"s\":\"b\n"), ElementsAre(HasSubstr("an event takes one line")));
  EXPECT_THAT(read("{\"s\":1}"), ElementsAre(HasSubstr("expected a string")));
}

TEST(JsonLines, RefusesWhatFollowsTheObject) {
  EXPECT_THAT(read(R"({"s":""}{"s":""})"), ElementsAre(HasSubstr("column 9")));
  EXPECT_THAT(read("{\"s\":\"\"}\0x"s), ElementsAre(HasSubstr("a NUL byte")));
}

TEST(JsonLines, RefusesOtherEncodings) {
  EXPECT_THAT(read("{\"s\":\"Z\xFCrich\"}"),
              ElementsAre("line 1: field 's': bad JSON at column 8: invalid string: "
                          "ill-formed UTF-8 byte"));
  EXPECT_THAT(read(utf16(u"{\"s\":\""s + char16_t{0xD800} + u"\"}", std::endian::little)),
              ElementsAre(HasSubstr("not UTF-16")));
}

TEST(JsonLines, HasLimits) {
  EXPECT_THAT(read("{\"s\":" + std::string(100'000, '[')), ElementsAre(HasSubstr("32 deep")));
  EXPECT_THAT(read(std::string(LineSplitter::kMaxLineSize + 1, ' ')),
              ElementsAre("line 1: the line is longer than 128 MiB"));
}

}  // namespace
}  // namespace penstock::ndr
