#include "lab/fleet/host_list.hpp"

#include <gtest/gtest.h>

#include "model/error.hpp"

namespace tickproof {
namespace {

TEST(HostList, ExpandsAsSlurmDoes) {
    using Names = std::vector<std::string>;
    EXPECT_EQ(expand_host_lists({"node[1-3],gpu07", "node2"}), (Names{"node1", "node2", "node3", "gpu07"}));
    EXPECT_EQ(expand_host_lists({"n[08-10,5].lab"}), (Names{"n08.lab", "n09.lab", "n10.lab", "n5.lab"}));
    EXPECT_EQ(expand_host_lists({"r[1-2]n[0,9]"}), (Names{"r1n0", "r1n9", "r2n0", "r2n9"}));
    EXPECT_EQ(expand_host_lists({"n[1-10000]"}).size(), 10'000U);
}

TEST(HostList, RefusesWhatIsMalformedOrTooLong) {
    for (const char* list :
         {"", "a,,b", "n[1-", "n1]", "n[]", "n[a]", "n[3-1]", "n[1-2-3]", "n[[1]]", "a b", "../a",
          "n[0-10000]", "n[1-10000],m", "n[1-999][1-999]", "n[1-99999999999999999999]"}) {
        EXPECT_THROW(expand_host_lists({list}), Error) << list;
    }
}

}  // namespace
}  // namespace tickproof
