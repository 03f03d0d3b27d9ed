#include <gtest/gtest.h>

#include "workloads/chain.hpp"

namespace tickproof {
namespace {

TEST(ChainOptions, AskForOpenClC3OnlyWhereThatBringsAClock) {
    Device device{.kind = DeviceKind::gpu, .newest_c = "3.0"};
    EXPECT_EQ(chain_options(device, {.own_clock = true}), "-DOWN_CLOCK");
    device.kernel_clock = true;
    EXPECT_EQ(chain_options(device, {.own_clock = true}), "-DOWN_CLOCK -cl-std=CL3.0");
    EXPECT_EQ(chain_options(device, {}), "");
}

}  // namespace
}  // namespace tickproof
