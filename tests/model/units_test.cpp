#include "model/units.hpp"

#include <gtest/gtest.h>

namespace tickproof {
namespace {

TEST(Units, NumbersKeepThreeDigitsAndNoExponent) {
    for (const auto& [value, text] : {std::pair(0.0, "0"),
                                      {-0.0, "0"},
                                      {4.224, "4.22"},
                                      {-0.00012345, "-0.000123"},
                                      {99.96, "100"},
                                      {100, "100"},
                                      {999.6, "1,000"},
                                      {-1254, "-1,250"},
                                      {123456, "123,000"},
                                      {0x1p64, "18,400,000,000,000,000,000"}}) {
        EXPECT_EQ(show_number(value), text);
    }
}

TEST(Units, AValueThatRoundsUpTakesTheNextUnit) {
    EXPECT_EQ(show_time(999.4), "999 ns");
    EXPECT_EQ(show_time(999.6), "1 µs");
    EXPECT_EQ(show_time(-4224), "-4.22 µs");
    EXPECT_EQ(show_time(1.8e18), "1,800,000,000 s");
    EXPECT_EQ(show_bytes(64 * mebibyte), "64 MiB");
    EXPECT_EQ(show_bytes(gibibyte - 1), "1 GiB");
    EXPECT_EQ(show_percent(0.015), "1.5%");
}

TEST(Units, CountsAreExactAndAgreeWithTheirNoun) {
    EXPECT_EQ(show_count(0, "event"), "0 events");
    EXPECT_EQ(show_count(1, "launch", "launches"), "1 launch");
    EXPECT_EQ(show_count(12'288, "launch", "launches"), "12,288 launches");
}

}  // namespace
}  // namespace tickproof
