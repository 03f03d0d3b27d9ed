#include "system/shell.hpp"

#include <gtest/gtest.h>

namespace tickproof {
namespace {

TEST(ShellWord, QuotesOnlyWhatAShellWouldInterpret) {
    EXPECT_EQ(shell_word("/usr/lib/libx-1.so.2"), "/usr/lib/libx-1.so.2");
    EXPECT_EQ(shell_word(""), "''");
    EXPECT_EQ(shell_word("a b$HOME"), "'a b$HOME'");
    EXPECT_EQ(shell_word("it's"), R"('it'\''s')");
}

}  // namespace
}  // namespace tickproof
