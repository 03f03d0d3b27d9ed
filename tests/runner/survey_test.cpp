#include "runner/survey.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "model/error.hpp"

namespace tickproof {
namespace {

// The probe worker builds a user's kernel for the workers, so they must share the cache that stands in for
// the user's.
TEST(Drivers, KeepTheCacheOfThoseTheyAreMadeFrom) {
    const char* before = std::getenv("XDG_CACHE_HOME");
    const std::string own_cache = before == nullptr ? "" : before;
    setenv("XDG_CACHE_HOME", "nowhere/relative", 1);
    const Drivers all("");
    const Drivers one("libdriver.so", all.environment());
    setenv("XDG_CACHE_HOME", own_cache.c_str(), 1);

    EXPECT_EQ(one.environment().at("XDG_CACHE_HOME"), all.environment().at("XDG_CACHE_HOME"));
    EXPECT_TRUE(one.environment().contains("OCL_ICD_VENDORS"));
    EXPECT_FALSE(all.environment().contains("OCL_ICD_VENDORS"));
}

TEST(ChooseDevice, NamesRusticlsVariableOnlyWhenRusticlIsEmpty) {
    for (const std::string platform : {"rusticl", "Clover"}) {
        try {
            choose_device({.empty_platforms = {platform}}, Drivers(""), "");
            ADD_FAILURE() << "there is no device to choose";
        } catch (const Error& error) {
            EXPECT_EQ(error.remedy().find("RUSTICL_ENABLE=") != std::string::npos, platform == "rusticl");
        }
    }
}

}  // namespace
}  // namespace tickproof
