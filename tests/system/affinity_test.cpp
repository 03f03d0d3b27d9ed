#include "system/affinity.hpp"

#include <gtest/gtest.h>

namespace tickproof {
namespace {

TEST(CpuPin, HoldsForItsScopeOnly) {
    const std::vector<int> before = allowed_cpus();
    {
        const CpuPin pin(before.back());
        EXPECT_TRUE(pin.held());
        EXPECT_EQ(allowed_cpus(), std::vector{before.back()});
    }
    EXPECT_EQ(allowed_cpus(), before);
}

TEST(CpuPin, SaysWhenTheCpuDoesNotExist) {
    const std::vector<int> before = allowed_cpus();
    const CpuPin pin(100'000);
    EXPECT_FALSE(pin.held());
    EXPECT_EQ(allowed_cpus(), before);
}

}  // namespace
}  // namespace tickproof
