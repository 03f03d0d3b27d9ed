#include "compare/policy_file.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "model/error.hpp"
#include "system/files.hpp"

namespace tickproof {
namespace {

class PolicyFile : public testing::Test {
protected:
    Policy policy_of(const std::string& text, std::optional<double> percent = {}) const {
        replace_file(scratch.path() / "p.toml", text);
        return read_policy(scratch.path() / "p.toml", percent);
    }

    std::string refusal(const std::string& text) const {
        try {
            policy_of(text);
        } catch (const Error& error) {
            return error.what() + (" " + error.remedy());
        }
        return "accepted";
    }

    static std::string waiver_until(const std::string& date) {
        return "[[waiver]]\nid = 'a'\nreason = 'why'\nexpires = " + date;
    }

    ScratchFolder scratch;
};

TEST_F(PolicyFile, TheExampleReadsAsItsCommentsSay) {
    const Policy policy = read_policy(EXAMPLES "/policy.toml", {});
    EXPECT_EQ(policy.tolerance, 0.05);
    ASSERT_EQ(policy.tolerances.size(), 2);
    EXPECT_FALSE(policy.tolerances[0].absolute);
    EXPECT_EQ(policy.tolerances[1].share, 0.1);
    EXPECT_EQ(policy.tolerances[1].absolute, 1000);
    ASSERT_EQ(policy.waivers.size(), 1);
    EXPECT_EQ(policy.waivers[0].expires, "2027-06-30");
}

TEST_F(PolicyFile, TheFlagOutranksTheFileAndMustBeAboveZero) {
    EXPECT_EQ(policy_of("tolerance = 5", 0.5).tolerance, 0.005);
    EXPECT_FALSE(read_policy("", {}).tolerance);
    EXPECT_GT(read_policy("", {}).today, "2020-01-01");
    for (const double percent : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
        EXPECT_THROW(read_policy("", percent), Error);
    }
}

TEST_F(PolicyFile, TakesValuesAsPeopleTypeThem) {
    for (const std::string five : {"5", "5.0", "'5'", "'5%'", "' 5 % '"}) {
        EXPECT_EQ(policy_of("\xEF\xBB\xBF# ours\r\ntolerance = " + five + "\r\n").tolerance, 0.05) << five;
    }
    for (const char* date : {"2027-03-04", "'2027-03-04'", "'2027/3/4'", "'2027.03.04'"}) {
        EXPECT_EQ(policy_of(waiver_until(date)).waivers.at(0).expires, "2027-03-04") << date;
    }
    EXPECT_EQ(policy_of("metric = {id = 'a', tolerance = 1, absolute = '20'}").tolerances.at(0).absolute, 20);
    EXPECT_EQ(policy_of("[metric]\nid = ['a', 'b/*']\ntolerance = 1").tolerances.at(1).pattern, "b/*");
}

TEST_F(PolicyFile, NamesTheLineAndTheCauseOfAMistake) {
    std::string dotted = "a";
    while (dotted.size() < 32'000) {
        dotted += ".a";
    }
    const std::vector<std::pair<std::string, std::string>> mistakes{
        {"\ntolerence = 5", ":2: a policy has no key `tolerence` The nearest names are: tolerance"},
        {"tolerance = 5%", ":1: "},
        {"tolerance = '0,5%'", ":1: `tolerance` is not a percentage"},
        {"tolerance = '5 us'", "not a percentage"},
        {"tolerance = -5", "not a percentage"},
        {"tolerance = nan", "not a percentage"},
        {"tolerance = true", "not a percentage"},
        {"[[tolerance]]\nid = 'a'", "under [[metric]]"},
        {"[[metric]]\nid = 'a'\ntolerance = 1\nabsolute = '2 us'", ":4: `absolute` is not a number"},
        {"[[waiver]]\nid = 'a'\nexpires = 2027-01-01",
         ":1: the key `reason` is missing docs/reference/policy.md"},
        {"[[waiver]]\nid = 'a'\nreason = 'why'", "`expires` is missing"},
        {"[[waiver]]\nid = 'a'\nreason = ' '\nexpires = 2027-01-01", ":3: `reason` is empty"},
        {waiver_until("'03/04/2027'"), ":4: the date \"03/04/2027\" is ambiguous"},
        {waiver_until("'2027-02-29'"), "there is no day"},
        {waiver_until("'2027-257-01'"), "there is no day"},
        {waiver_until("'never'"), "not a date"},
        {waiver_until("20270304"), "not a date"},
        {"a = " + std::string(10'000, '['), "nested"},
        {dotted + " = 1", ":1: a policy has no key `a`"},
        {std::string(40'000, '#'), "the limit is 32 KiB"}};
    for (const auto& [text, cause] : mistakes) {
        const std::string message = refusal(text);
        EXPECT_NE(message.find("p.toml"), std::string::npos) << text.substr(0, 80);
        EXPECT_NE(message.find(cause), std::string::npos) << message;
    }
}

}  // namespace
}  // namespace tickproof
