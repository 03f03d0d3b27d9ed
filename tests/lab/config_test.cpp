#include "lab/config.hpp"

#include <gtest/gtest.h>

#include "model/error.hpp"

namespace tickproof {
namespace {

class ConfigFile : public testing::Test {
protected:
    Config read_text(const std::string& text) const {
        replace_file(folder.path() / "lab.toml", text);
        return read_config(folder.path() / "lab.toml");
    }

    ScratchFolder folder;
};

TEST_F(ConfigFile, PathsStartFromTheFileAndALibrarysNameStays) {
    const Config config = read_text(
        "store = 'nights'\npolicy = '/etc/policy.toml'\nicd = 'libdriver.so'\ntolerance = '5 %'\n"
        "suites = []\nevents = 'cycles'\n[fleet]\nnodes = ['a[1-2]', 'b']\ntime_limit = 90\n");
    EXPECT_EQ(chosen_store("", config), folder.path() / "nights");
    EXPECT_EQ(chosen_store("flag", config), "flag");
    EXPECT_EQ(config.policy, "/etc/policy.toml");
    EXPECT_EQ(config.device.driver, "libdriver.so");
    EXPECT_EQ(config.tolerance_percent, 5);
    EXPECT_EQ(config.plan.profile, "nightly");
    EXPECT_EQ(config.plan.events, std::vector<std::string>{"cycles"});
    EXPECT_EQ(config.fleet.nodes, (std::vector<std::string>{"a[1-2]", "b"}));
    EXPECT_EQ(config.fleet.time_limit_s, 90);
    EXPECT_EQ(read_text("icd = 'new.icd'").device.driver, folder.path() / "new.icd");
    EXPECT_FALSE(config.include_source);
    EXPECT_TRUE(read_text("include_source = true").include_source);
}

TEST_F(ConfigFile, AMistakeGetsItsLineAndCause) {
    const std::map<std::string, std::string> mistakes{{"\nprofil = 'soak'", "profile"},
                                                      {"\nprofile = 'sock'", "soak"},
                                                      {"\nstore = 3", "not a string"},
                                                      {"\nstore = '~/nights'", "shell"},
                                                      {"\ndevice = ''", "empty"},
                                                      {"\ndeadline = nan", "seconds"},
                                                      {"\ndeadline = true", "seconds"},
                                                      {"\ntolerance = -1", "percentage"},
                                                      {"\nskip_suites = 'peeks'", "peaks"},
                                                      {"\non_failure = ['mail']", "not a string"},
                                                      {"\non_failure_deadline = 0", "seconds"},
                                                      {"\nfleet = 1", "not a table"},
                                                      {"[fleet]\ntimelimit = 5", "time_limit"},
                                                      {"\ninclude_source = 'no'", "true nor false"}};
    for (const auto& [text, cause] : mistakes) {
        try {
            read_text(text);
            ADD_FAILURE() << text;
        } catch (const Error& error) {
            const std::string said = error.what() + error.remedy();
            EXPECT_NE(said.find("lab.toml:2:"), std::string::npos) << said;
            EXPECT_NE(said.find(cause), std::string::npos) << said;
        }
    }
}

}  // namespace
}  // namespace tickproof
