#include "ctl/printable.h"

#include <gtest/gtest.h>

namespace penstock::ctl {
namespace {

TEST(Printable, KeepsTextInAnyScript) { EXPECT_EQ(printable("a é 株 📈 \\"), "a é 株 📈 \\"); }

TEST(Printable, SpellsOutControls) {
  EXPECT_EQ(printable("\x1b[2J\r\n\x7f\xc2\x9b"), R"(\x1b[2J\x0d\x0a\x7f\xc2\x9b)");
  EXPECT_EQ(printable_lines("a\r\nb"), "a\\x0d\nb");
}

TEST(Printable, SpellsOutWhatIsNotUtf8) {
  EXPECT_EQ(printable("\xff \xc3( \xc0\xaf \xed\xa0\x80 \xe6\xa0"),
            R"(\xff \xc3( \xc0\xaf \xed\xa0\x80 \xe6\xa0)");
}

}  // namespace
}  // namespace penstock::ctl
