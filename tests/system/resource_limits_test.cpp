#include "system/resource_limits.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "model/units.hpp"

namespace tickproof {
namespace {

TEST(ResourceLimits, TightOnesAreNamedAsTheShellSetsThem) {
    EXPECT_EQ(limits_in_reach({{RLIMIT_AS, gibibyte}, {RLIMIT_FSIZE, mebibyte}}, {}),
              "ulimit -v 1048576 -f 1024");
    EXPECT_EQ(limits_in_reach({{RLIMIT_NOFILE, 20}, {RLIMIT_STACK, 64 * kibibyte}}, {}),
              "ulimit -s 64 -n 20");
    EXPECT_EQ(limits_in_reach({{RLIMIT_NPROC, 4096}}, {.tasks = 4000}), "ulimit -u 4096");
    EXPECT_EQ(limits_in_reach({{RLIMIT_DATA, 8 * gibibyte}}, {.address_space_bytes = 9 * gibibyte}),
              "ulimit -d 8388608");
}

TEST(ResourceLimits, GenerousOnesExcuseOnlyTheirOwnSignal) {
    const ResourceLimits generous{{RLIMIT_AS, 64 * gibibyte},   {RLIMIT_FSIZE, gibibyte},
                                  {RLIMIT_STACK, 8 * mebibyte}, {RLIMIT_NOFILE, 1024},
                                  {RLIMIT_NPROC, 4096},         {RLIMIT_CPU, 60}};
    EXPECT_EQ(limits_in_reach(generous, {20 * gibibyte, 300, SIGSEGV}), "");
    EXPECT_EQ(limits_in_reach(generous, {.signal = SIGXFSZ}), "ulimit -f 1048576");
    EXPECT_EQ(limits_in_reach(generous, {.signal = SIGXCPU}), "ulimit -t 60");
}

TEST(ResourceLimits, UseIsReadFromTheKernel) {
    EXPECT_GT(peak_address_space_bytes(getpid()), mebibyte);
    EXPECT_GT(tasks_of_user(), 0);
}

}  // namespace
}  // namespace tickproof
